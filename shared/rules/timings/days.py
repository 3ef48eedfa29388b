"""From days and times on the wall clock to slots in real time."""

from bisect import bisect_left
from calendar import monthrange
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import chain, groupby, pairwise
from zoneinfo import ZoneInfo

from shared.rules.errors import TooFrequent
from shared.rules.timings.base import DAY, HOUR, LEAST_SECONDS, Batch
from shared.rules.timings.wording import clock
from shared.rules.zones import local_day, real_instants, unix_time_on, wall_on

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


def _instants_on(today: Day, tz: ZoneInfo, reading: Reading) -> list[int]:
    day, instants = today[0], list[int]()
    for hour, times in groupby(today[1], lambda time: time // HOUR):
        if (base := _base_if_steady(day, hour, tz)) is not None:
            instants += [base + time for time in times]
        else:
            instants += [each for time in times for each in _read(day, time, tz, reading)]
    return instants


@lru_cache(maxsize=8192)
def _base_if_steady(day: int, hour: int, tz: ZoneInfo) -> int | None:
    """What to add to a time of day in this hour, unless the clocks skip or repeat some of it."""
    times = hour * HOUR, (hour + 1) * HOUR - 1
    first, last = ([each - time for each in _read(day, time, tz, real_instants)] for time in times)
    return first[0] if first == last and len(first) == 1 else None


@lru_cache(maxsize=8192)
def _read(day: int, time: int, tz: ZoneInfo, reading: Reading) -> list[int]:
    return [int(instant.timestamp()) for instant in reading(wall_on(day, time), tz)]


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
