"""From days and times on the wall clock to slots in real time."""

from bisect import bisect_left
from calendar import monthrange
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import chain, pairwise
from zoneinfo import ZoneInfo

from shared.rules.errors import TooFrequent
from shared.rules.timings.base import DAY, LEAST_SECONDS, Batch
from shared.rules.timings.wording import clock
from shared.rules.zones import local_day, unix_time_on, wall_on

Day = tuple[int, tuple[int, ...]]
"""The ordinal of a date, and one or more rising times on its wall clock, in seconds."""
Reading = Callable[[datetime, ZoneInfo], list[datetime]]
"""The instants that a wall time stands for, on a day when the clocks change."""


def first_day_for(since: int, tz: ZoneInfo) -> int:
    """The day before, since a clock change can push one of its slots past midnight."""
    return local_day(since, tz) - 1


def batches_of(days: Iterator[Day], tz: ZoneInfo, reading: Reading) -> Iterator[Batch]:
    """A clock change can crowd two slots together. The later one is dropped."""
    earliest = 0
    while today := next(days, None):
        day, times = today
        base = unix_time_on(day, 0, tz)
        if unix_time_on(day + 1, 0, tz) - base != DAY:
            base, instants = 0, _instants_on(today, tz, reading)
            if following := next(days, None):
                if following[0] == day + 1:
                    instants += _instants_on(following, tz, reading)
                else:
                    days = chain([following], days)
            times = spaced(sorted(instants))
        if times and base + times[0] < earliest:
            times = times[bisect_left(times, earliest - base) :]
        if times:
            earliest = base + times[-1] + LEAST_SECONDS
            yield base, times


@lru_cache(maxsize=1024)
def _instants_on(day: Day, tz: ZoneInfo, reading: Reading) -> tuple[int, ...]:
    walls = (wall_on(day[0], time) for time in day[1])
    return tuple(int(instant.timestamp()) for wall in walls for instant in reading(wall, tz))


def spaced(times: Iterable[int]) -> tuple[int, ...]:
    kept: list[int] = []
    for time in times:
        if not kept or time - kept[-1] >= LEAST_SECONDS:
            kept.append(time)
    return tuple(kept)


def check_spacing(times: Iterable[int], field: str, example: str) -> None:
    for earlier, later in pairwise(times):
        if later - earlier < LEAST_SECONDS:
            raise TooFrequent(
                f"{field}: {clock(earlier % DAY)} and {clock(later % DAY)} are less than 5 minutes "
                f"apart. Space every two wake-ups by 5 minutes or more, as '{example}' does.",
                field=field,
            )


def shortest_month(months: Iterable[int]) -> int:
    """The last date that all of these months have in every year."""
    return min((monthrange(2027, month)[1] for month in months), default=28)
