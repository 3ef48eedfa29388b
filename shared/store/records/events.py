"""Where events come from, and what became of them. A payload is kept only for a run."""

from datetime import datetime
from typing import ClassVar, Literal

from shared.rules.events import Event, Why
from shared.rules.model import Model
from shared.store.record import Record
from shared.store.records.chores import Backstop, Chore

Form = Literal["standard", "github"]


class Connection(Record):
    """A sender of events, with a signed address of its own."""

    kind: ClassVar = "connection"

    name: str
    form: Form
    sealed_secret: str
    created_at: datetime
    updated_at: datetime


class TriggerIndex(Record):
    """A guild's event triggers, so that an event need not read all of its routines."""

    kind: ClassVar = "triggers"

    changes: int
    """It is true for as long as the guild's ledger has this count."""
    definition_ids: dict[str, str] = {}  # noqa: RUF012
    """By routine."""


class Reservation(Record):
    """An event id that has been used, and the answer that it got."""

    kind: ClassVar = "reservation"

    run_ids: tuple[str, ...] = ()
    owed: tuple[str, ...] = ()
    """The triggers whose queues were full. Sending it again offers it to these alone."""


class TriggerVerdict(Model):
    """What one trigger made of an event."""

    schedule_id: str
    run_id: str | None = None
    reason: Why | None = None
    key: str | None = None
    """The key of the filter that failed."""


class Arrival(Record):
    """One entry in the list of events. Ids sort by time."""

    kind: ClassVar = "arrival"

    received_at: datetime
    event_id: str | None = None
    type: str | None = None
    connection: str | None = None
    reason: Why | None = None
    """Set if no run started."""
    detail: str | None = None
    triggers: tuple[TriggerVerdict, ...] = ()


class Occurrence(Model):
    """An event, with when it came and from which run."""

    event: Event
    at: datetime
    parent_run_id: str | None = None
    depth: int = 0


class RunEnded(Chore):
    """The outcome of the run with this id, to be offered to its guild's triggers."""

    kind: ClassVar = "run_ended"

    occurrence: Occurrence


class FanOut(Backstop):
    """An accepted event that matched more triggers than one transaction takes."""

    kind: ClassVar = "fan_out"

    occurrence: Occurrence
    schedule_ids: tuple[str, ...]
