"""An RFC 5545 recurrence rule, counted on the wall clock."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from shared.rules.errors import TooFrequent
from shared.rules.timings.base import DAY, END_OF_TIME, Batch, Timing
from shared.rules.timings.days import (
    Day,
    batches_of,
    check_spacing,
    first_day_for,
    shortest_month,
)
from shared.rules.timings.rrule_days import Recurrence, second_of
from shared.rules.timings.rrule_label import describe
from shared.rules.timings.rrule_parts import read_parts, with_parts
from shared.rules.zones import shifted_instant, wall_time, zone

_EXAMPLE = "FREQ=MINUTELY;INTERVAL=5"
_DAYS_TO_CHECK = 30
"""Enough for an hourly rule to show each of its 24 phases."""


@dataclass(frozen=True)
class Rule(Timing):
    text: str
    recurrence: Recurrence
    tz: ZoneInfo
    last: tuple[int, int] | None
    """The day and the time past which COUNT or a local UNTIL allows nothing."""
    barren: bool
    """Whether it names no day at all, whatever its COUNT or UNTIL."""

    @cached_property
    def label(self) -> str:
        return describe(self.recurrence, self.tz)

    def batches(self, since: int) -> Iterator[Batch]:
        until = self.recurrence.parts.until
        end = int(until.timestamp()) if until and until.tzinfo else END_OF_TIME
        days = self._days_from(first_day_for(since, self.tz))
        for base, offsets in batches_of(days, self.tz, _shifted):
            if base + offsets[-1] > end:
                if kept := offsets[: bisect_right(offsets, end - base)]:
                    yield base, kept
                return
            yield base, offsets

    def endless(self) -> str:
        return with_parts(self.text, COUNT=None, UNTIL=None)

    def clamped(self) -> str:
        """The rule with each date brought within the shortest of its months."""
        days = self.recurrence.filter
        most = shortest_month(days.months)
        dates = dict.fromkeys(str(max(-most, min(day, most))) for day in days.month_days)
        return with_parts(self.text, BYMONTHDAY=",".join(dates))

    def _days_from(self, first: int) -> Iterator[Day]:
        for day, times in () if self.barren else self.recurrence.days_from(first):
            if self.last and day >= self.last[0]:
                if day == self.last[0] and (kept := times[: bisect_right(times, self.last[1])]):
                    yield day, kept
                return
            yield day, times


@lru_cache(maxsize=2048)
def read_rule(text: str, start: datetime, timezone: str | None) -> Rule:
    """`start` is on the wall clock."""
    parts = read_parts(text)
    if len(parts.seconds) > 1:
        raise TooFrequent(
            "rrule: BYSECOND names two wake-ups in one minute. Give it one value.", field="rrule"
        )
    recurrence = Recurrence(parts, start)
    for times in recurrence.phases.values() or ([] if parts.positions else [recurrence.times]):
        check_spacing(times, "rrule", _EXAMPLE)
    sample = list(islice(recurrence.days_from(0), _DAYS_TO_CHECK))
    check_spacing((day * DAY + time for day, times in sample for time in times), "rrule", _EXAMPLE)
    last = None
    if parts.until and not parts.until.tzinfo:
        last = parts.until.toordinal(), second_of(parts.until)
    elif parts.count and sample:
        last = _counted_out(recurrence, parts.count)
    return Rule(text, recurrence, zone(timezone), last, barren=not sample)


def default_start(text: str, now: datetime, timezone: str | None) -> datetime:
    """The start of a rule that was given none: this minute, or this hour if it names hours."""
    parts = read_parts(text)
    on_the_hour = parts.hours and not parts.minutes
    unit = timedelta(hours=1) if on_the_hour else timedelta(minutes=1)
    start = wall_time(now, zone(timezone)).replace(second=0, microsecond=0)
    if on_the_hour:
        start = start.replace(minute=0)
    # A count must not be spent on a slot that has just passed.
    return start + unit if parts.count else start


def _counted_out(recurrence: Recurrence, count: int) -> tuple[int, int] | None:
    for day, times in recurrence.days_from(0):
        if count <= len(times):
            return day, times[count - 1]
        count -= len(times)
    return None


def _shifted(wall: datetime, tz: ZoneInfo) -> list[datetime]:
    return [shifted_instant(wall, tz)]
