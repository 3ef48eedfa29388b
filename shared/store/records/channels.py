"""Places outside Routines, and what is on its way to them."""

from datetime import datetime
from typing import ClassVar, Literal

from shared.rules.channels import Service
from shared.rules.ids import timed_id
from shared.store.record import Record
from shared.store.records.notices import News
from shared.store.records.runs import Run
from shared.store.table import Key

DeliveryStatus = Literal["pending", "delivered", "failed"]


class Channel(Record):
    """Its id is derived from its name: see `channel_id`."""

    kind: ClassVar = "channel"

    name: str
    service: Service
    host: str
    """All of its address that is ever shown. The rest is often a credential."""
    sealed: str
    """Its `Address`."""
    created_at: datetime
    updated_at: datetime


class Delivery(Record):
    """A run's output or a notice, for one channel. Ids sort by time."""

    kind: ClassVar = "delivery"

    channel: str | None = None
    """Its name, or None for the stack's alarm email."""
    carries: Literal["output", "activity", "attention"]
    agent_id: str | None = None
    schedule_id: str | None = None
    run_id: str | None = None
    notice_id: str | None = None
    news: News | None = None
    created_at: datetime

    status: DeliveryStatus = "pending"
    attempts: int = 0
    setbacks: int = 0
    """The attempts that count towards giving up."""
    give_up_at: datetime
    parts_sent: int = 0
    detail: str | None = None
    finished_at: datetime | None = None
    due: datetime | None = None
    sending: bool = False
    """If so, `due` is when the sender's lease lapses."""

    @property
    def due_at(self) -> datetime | None:
        return self.due

    @property
    def punctual(self) -> bool:
        return not self.sending

    @staticmethod
    def id_for(guild_id: str, at: datetime, subject_id: str, number: int = 0) -> str:
        return timed_id("dlv", guild_id, at, subject_id, str(number))

    @classmethod
    def keys_of(cls, run: Run) -> list[Key]:
        """Those of the deliveries of the run's output."""
        at, numbers = run.finished_at or run.scheduled_for, range(run.deliveries)
        return [cls.key_of(run.guild_id, cls.id_for(run.guild_id, at, run.id, n)) for n in numbers]
