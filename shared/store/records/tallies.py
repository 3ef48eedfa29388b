"""All of a guild's counts for one day, in one item."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import repeat
from typing import Any, ClassVar, NamedTuple, Self

from shared.store.record import Record

MOST_UNFORESEEN = 20
"""As many ids as keep a `DayCount` within one write unit."""


class Tally(NamedTuple):
    """A `DayCount`, light enough to handle tens of thousands in a request."""

    agent_id: str
    schedule_id: str | None = None
    succeeded: int = 0
    failed: int = 0
    not_run: int = 0
    slots_succeeded: int = 0
    slots_failed: int = 0
    slots_not_run: int = 0
    events_succeeded: int = 0
    events_failed: int = 0
    events_not_run: int = 0
    priced: int = 0
    cost_usd: float = 0
    metered: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    late_ms: int = 0
    worst_late_ms: int = 0
    unforeseen: Sequence[str] = ()

    @property
    def slot_runs(self) -> int:
        return self.slots_succeeded + self.slots_failed + self.slots_not_run

    @property
    def overflows(self) -> bool:
        """Whether it may have more unforeseen runs than it names."""
        return len(self.unforeseen) == MOST_UNFORESEEN < self.slot_runs + self.event_runs

    @property
    def event_runs(self) -> int:
        return self.events_succeeded + self.events_failed + self.events_not_run


class DayBook(Record):
    """A copy of a past day's counts, under its date. Whoever first reads the day makes it."""

    kind: ClassVar = "daybook"

    columns: dict[str, list[Any]] | None = None
    """By field of `Tally`, less those with nothing in them. None if it must be made again."""

    @staticmethod
    def opens(day: date) -> datetime:
        """From when a day may have a book: it is well over by then, in every zone."""
        return datetime.combine(day + timedelta(days=2), time(), UTC)

    def holding(self, tallies: Sequence[Tally]) -> Self:
        columns = zip(Tally._fields, zip(*tallies, strict=True), strict=False)
        return self.but(columns={name: list(column) for name, column in columns if any(column)})

    @property
    def tallies(self) -> list[Tally]:
        if not self.columns:
            return []
        defaults = Tally._field_defaults
        columns = (self.columns.get(name) or repeat(defaults[name]) for name in Tally._fields)
        return list(map(Tally._make, zip(*columns, strict=False)))
