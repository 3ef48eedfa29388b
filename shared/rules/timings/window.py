"""Random moments between two times of day, planned one wake-up at a time."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import count
from random import Random
from typing import Annotated, NamedTuple

from pydantic import Field

from shared.rules.errors import TooFrequent, Unparseable
from shared.rules.model import Model
from shared.rules.timings.base import LEAST_GAP
from shared.rules.zones import fixed_instant, wall_time, zone, zone_name

DAY = timedelta(days=1)


class Band(NamedTuple):
    """One day's window, in real time."""

    opens: datetime
    closes: datetime


class Window(Model):
    timezone: str
    start: str
    end: str
    max_wakes: Annotated[int, Field(strict=True, ge=1)]

    @property
    def label(self) -> str:
        times = "Once" if self.max_wakes == 1 else f"Up to {self.max_wakes} times"
        return f"{times} a day, at random between {self.start} and {self.end} ({self.timezone})"

    def slots_after(self, after: datetime) -> Iterator[datetime]:
        return iter(())

    def bands_after(self, after: datetime) -> Iterator[Band]:
        """The windows that close after `after`, less any that the clocks skip whole."""
        tz = zone(self.timezone)
        today = wall_time(after, tz).date()
        for offset in count(-1):
            opens = datetime.combine(today + offset * DAY, time.fromisoformat(self.start))
            band = Band(fixed_instant(opens, tz), fixed_instant(opens + _span(self), tz))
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
    if window.max_wakes > (most := _span(window) // LEAST_GAP):
        raise TooFrequent(
            f"window.max_wakes: Each wake-up needs 5 minutes, so this window holds {most}. "
            "Ask for fewer, or widen it.",
            field="window.max_wakes",
        )
    return window


def read_clock_time(text: str, field: str) -> str:
    if match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text.strip()):
        return f"{match[1]:0>2}:{match[2]}"
    raise Unparseable(f"{field}: Give a 24-hour time, such as 09:00 or 17:30.", field=field)


def first_wake(window: Window, *, now: datetime, rng: Random) -> datetime:
    """Somewhere in the first slot of what is left of the window, or of the next one."""
    earliest = now.replace(microsecond=0) + timedelta(seconds=1)
    return _in_first_slot(window, next(window.bands_after(earliest)), earliest, rng)


def next_wake(
    window: Window, fired: int, *, slot: datetime, now: datetime, rng: Random
) -> tuple[datetime, int]:
    """The wake-up after firing `slot` at `now`, and the fires so far in the window that holds it.

    `fired` counts the earlier fires in the window of `slot`.
    """
    now = now.replace(microsecond=0)
    bands = window.bands_after(now)
    band = next(bands)
    if band.opens <= now:
        fired = fired + 1 if band.opens <= slot else 1
        if fired < window.max_wakes:
            mean = (band.closes - now) / (window.max_wakes - fired)
            wake = (now + max(LEAST_GAP, mean * rng.uniform(0.5, 1.5))).replace(microsecond=0)
            if wake < band.closes:
                return wake, fired
        band = next(bands)
    earliest = now + LEAST_GAP
    if band.closes <= earliest:
        band = next(bands)
    return _in_first_slot(window, band, earliest, rng), 0


def _in_first_slot(window: Window, band: Band, earliest: datetime, rng: Random) -> datetime:
    opens = max(band.opens, earliest)
    width = min((band.closes - band.opens) / window.max_wakes, band.closes - opens)
    return (opens + width * rng.random()).replace(microsecond=0)


def _span(window: Window) -> timedelta:
    start, end = (
        datetime.combine(date.min, time.fromisoformat(text)) for text in (window.start, window.end)
    )
    return (end - start) % DAY
