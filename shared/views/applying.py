"""What an apply did or would do, and the checklist that a paused one leaves."""

from typing import Literal

from pydantic import JsonValue

from shared.rules.manifest import Sort
from shared.rules.model import Model
from shared.views.agents import AgentName

Action = Literal["create", "update", "pause", "delete", "drift"]


class Subject(Model):
    kind: Literal["channel", "agent", "automation"] | Sort
    name: str
    agent: str | None = None


class Moved(Model):
    """Long values are cut down to where they begin to differ."""

    before: JsonValue
    after: JsonValue


class Difference(Subject):
    action: Action
    id: str | None = None
    detail: str | None = None
    fields: dict[str, Moved] = {}  # noqa: RUF012
    signing_secret: str | None = None


class Remark(Subject):
    """A problem, which stops the apply, or a notice, which does not."""

    field: str | None = None
    detail: str


class Applied(Model):
    dry_run: bool
    changes: list[Difference]
    unchanged: int
    """Automations that were already as their files say."""
    notices: list[Remark]


class ChecklistItem(Model):
    schedule_id: str
    agent: AgentName
    name: str
    label: str


class Checklist(Model):
    open: bool
    items: list[ChecklistItem]
