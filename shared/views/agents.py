"""An agent as callers see it."""

from datetime import datetime

from pydantic import JsonValue

from shared.rules.model import Model
from shared.rules.options import AgentOptions
from shared.rules.permissions import Permissions
from shared.rules.runners import Runner
from shared.store.records.approvals import Decision, Question


class AgentView(AgentOptions):
    id: str
    guild_id: str
    name: str
    runner: Runner
    busy: bool = False
    online: bool | None = None
    """Whether a worker is fetching its wake-ups. Null unless its runner is `pull`."""
    last_seen_at: datetime | None = None
    created_at: datetime
    updated_at: datetime


class SecretView(Model):
    signing_secret: str


class NewAgentView(AgentView, SecretView):
    pass


class AgentName(Model):
    id: str
    name: str


class HoldView(Model):
    id: str
    until: datetime


class MemoryView(Model):
    enabled: bool
    text: str = ""
    updated_at: datetime | None = None
    run_id: str | None = None


class Fetched(Model):
    wake_up: dict[str, JsonValue] | None
    """The same as a webhook's request, or null if nothing is due."""


class LeaseView(Model):
    until: datetime


class ApprovalView(Question):
    id: str
    run_id: str
    asked_at: datetime
    expires_at: datetime | None
    """Null once the run is no longer waiting."""
    decision: Decision | None


class PermissionsView(Model):
    permissions: Permissions
    frozen_tools: tuple[str, ...]
    """As they were resolved."""
    allowed_tools: tuple[str, ...]
    """What a run would get now."""
    approval_tools: tuple[str, ...]
    blocked: str | None
