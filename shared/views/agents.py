"""An agent as callers see it."""

from datetime import datetime

from shared.rules.model import Model
from shared.rules.options import AgentOptions
from shared.rules.runners import Runner


class AgentView(AgentOptions):
    id: str
    guild_id: str
    name: str
    runner: Runner
    busy: bool = False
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
