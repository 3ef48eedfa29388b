"""What people are told: activity, and attention items."""

from datetime import datetime
from typing import ClassVar, Literal

from shared.rules.model import Model
from shared.store.record import Record
from shared.store.records.changes import Change
from shared.store.records.chores import Chore

Topic = Literal[
    "success",
    "roll-up",
    "suggestion",
    "failure",
    "auto-pause",
    "missed",
    "overdue",
    "budget-warning",
    "budget",
    "repair",
    "approval",
    "delivery",
    "other",
]


class News(Model):
    """Its words may hold an agent's, so they are untrusted text. They never hold a secret."""

    topic: Topic
    title: str
    detail: str = ""
    agent_id: str | None = None
    schedule_id: str | None = None
    run_id: str | None = None
    proposal_id: str | None = None
    duration_ms: int | None = None
    cost_usd: float | None = None


class Notice(Record, News):
    """Ids sort by time."""

    created_at: datetime
    delivery_id: str | None = None


class Activity(Notice):
    """Stays under 1 KB, since an ordinary wake-up may write one."""

    kind: ClassVar = "activity"


class Attention(Notice):
    """An open item."""

    kind: ClassVar = "attention"

    resolved_at: datetime | None = None
    resolved_by: str | None = None


class Resolved(Attention):
    """Kept apart under the same id, so that listing the open items reads no others."""

    kind: ClassVar = "resolved"


class Told(Record):
    """Says that the notice with the key that this id is derived from has been given."""

    kind: ClassVar = "told"

    notice_id: str


class RollUp(Chore):
    """One routine's announcements that wait for the hour's summary."""

    kind: ClassVar = "roll_up"

    schedule_id: str
    agent_id: str
    title: str
    succeeded: int = 0
    failed: int = 0
    cost_usd: float | None = None
    last_error: str | None = None
    run_id: str | None = None
    """The last that failed, or else the last."""


class Expectation(Chore):
    """When the routine with this id will have gone too long without a success."""

    kind: ClassVar = "expectation"

    @property
    def punctual(self) -> bool:
        return False


class Verdict(Chore):
    """The routine with this id has come to need repair, has ceased to, or has been deleted."""

    kind: ClassVar = "verdict"

    news: News | None = None
    deleted: bool = False


class LateChange(Chore):
    """A change that has been made, and is yet to be given its place in the log."""

    kind: ClassVar = "late_change"

    change: Change
