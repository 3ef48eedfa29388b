"""Random moments between two times of day, planned one wake-up at a time."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from random import Random
from typing import Annotated, NamedTuple

from pydantic import Field

from shared.rules.errors import TooFrequent, Unparseable
from shared.rules.model import Model
from shared.rules.timings.base import LAST_YEAR, LEAST_GAP, Timing
from shared.rules.zones import unix_time_on, wall_time, zone, zone_name

DAY = timedelta(days=1)


class Band(NamedTuple):
    """One day's window, in real time."""

    opens: datetime
    closes: datetime


Bands = Callable[[datetime], Iterator[Band]]
"""The windows that close after an instant."""


class Window(Model, Timing):
    timezone: str
    start: str
    end: str
    max_wakes: Annotated[int, Field(strict=True, ge=1)]

    @property
    def label(self) -> str:
        times = "Once" if self.max_wakes == 1 else f"Up to {self.max_wakes} times"
        return f"{times} a day, at random between {self.start} and {self.end} ({self.timezone})"

    @property
    def span(self) -> timedelta:
        return timedelta(seconds=second_of_day(self.end) - second_of_day(self.start)) % DAY

    def bands_after(self, after: datetime) -> Iterator[Band]:
        """The windows that close after `after`, less any that the clocks skip whole."""
        tz = zone(self.timezone)
        today = wall_time(after, tz).date()
        opens = second_of_day(self.start)
        closes = opens + self.span.seconds
        for day in range(today.toordinal() - 1, date(LAST_YEAR, 12, 31).toordinal()):
            edges = (unix_time_on(day, edge, tz) for edge in (opens, closes))
            band = Band(*(datetime.fromtimestamp(edge, UTC) for edge in edges))
            if band.closes > max(after, band.opens):
                yield band


def read_window(given: Window) -> Window:
    window = given.but(
        timezone=zone_name(given.timezone, "window.timezone"),
        start=read_clock_time(given.start, "window.start"),
        end=read_clock_time(given.end, "window.end"),
    )
    if window.start == window.end:
        raise Unparseable("window: start and end are the same. Move one of them.", field="window")
    if window.max_wakes > (most := window.span // LEAST_GAP):
        raise TooFrequent(
            f"window.max_wakes: Each wake-up needs 5 minutes, so this window holds {most}. "
            "Ask for fewer, or widen it.",
            field="window.max_wakes",
        )
    return window


def read_clock_time(text: str, field: str) -> str:
    if match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::00)?", text.strip()):
        return f"{match[1]:0>2}:{match[2]}"
    raise Unparseable(f"{field}: Give a 24-hour time, such as 09:00 or 17:30.", field=field)


def second_of_day(clock_time: str) -> int:
    return int(clock_time[:2]) * 3600 + int(clock_time[3:]) * 60


def first_wake(
    window: Window, bands_after: Bands, *, now: datetime, rng: Random
) -> datetime | None:
    """Somewhere in the first slot of what is left of the window, or of the next one."""
    earliest = now.replace(microsecond=0) + timedelta(seconds=1)
    return _in_first_slot(window, bands_after(earliest), earliest, rng)


def next_wake(
    window: Window, bands_after: Bands, fired: int, *, slot: datetime, now: datetime, rng: Random
) -> tuple[datetime | None, int]:
    """The wake-up after firing `slot` at `now`, and the fires so far in the window that holds it.

    `fired` counts the earlier fires in the window of `slot`.
    """
    now = spent_until = now.replace(microsecond=0)
    band = next(bands_after(now), None)
    if band and band.opens <= now:
        fired = fired + 1 if band.opens <= slot else 1
        if fired < window.max_wakes:
            mean = (band.closes - now) / (window.max_wakes - fired)
            wake = (now + max(LEAST_GAP, mean * rng.uniform(0.5, 1.5))).replace(microsecond=0)
            if wake < band.closes:
                return wake, fired
        spent_until = band.closes
    earliest = now + LEAST_GAP
    return _in_first_slot(window, bands_after(max(spent_until, earliest)), earliest, rng), 0


def _in_first_slot(
    window: Window, bands: Iterator[Band], earliest: datetime, rng: Random
) -> datetime | None:
    if not (band := next(bands, None)):
        return None
    opens = max(band.opens, earliest)
    width = min((band.closes - band.opens) / window.max_wakes, band.closes - opens)
    return (opens + width * rng.random()).replace(microsecond=0)
