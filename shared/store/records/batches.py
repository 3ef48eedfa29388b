"""A change to many routines, kept so that it can be finished after a crash and undone exactly."""

from datetime import datetime
from typing import ClassVar, Literal

from shared.rules.model import Model
from shared.store.record import Record
from shared.store.records.changes import Actor
from shared.store.records.routines import Entry, PauseCause

BatchKind = Literal["breaker", "repair", "pause", "resume"]
BatchState = Literal["applying", "applied", "undoing", "undone"]
SkipReason = Literal["changed", "deleted", "ended", "limit-reached"]


class Batch(Record):
    """Ids sort by when it was made."""

    kind: ClassVar = "batch"

    action: BatchKind
    summary: str
    agent_id: str | None = None
    """The agent of a breaker that is not for the whole guild."""
    agent_ids: tuple[str, ...]
    """Whose routines it changes."""
    count: int
    state: BatchState = "applying"
    by: Actor
    undone_by: Actor | None = None
    created_at: datetime
    due: datetime | None = None
    """While it is unfinished: when to take it that whoever was working on it has died."""

    @property
    def due_at(self) -> datetime | None:
        return self.due

    @property
    def punctual(self) -> bool:
        return False


class Standing(Model):
    """All of a routine that a batch can change."""

    definition_id: str
    paused: PauseCause | None = None

    @classmethod
    def of(cls, entry: Entry) -> "Standing":
        return cls(definition_id=entry.definition.hashed().id, paused=entry.routine.paused)


class Step(Model):
    schedule_id: str
    edition: int
    """The routine's, as the batch last saw or left it."""
    before: Standing
    after: Standing
    skipped: SkipReason | None = None
    not_undone: SkipReason | None = None


class BatchPart(Record):
    """As many steps as fit in one transaction. Its id begins with its batch's."""

    kind: ClassVar = "batch_part"

    steps: tuple[Step, ...]
    state: Literal["waiting", "applied", "undone"] = "waiting"
