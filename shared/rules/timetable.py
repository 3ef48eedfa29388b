"""A cadence's slots with its modifiers applied. The ticker, preview and calendar all ask here."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from itertools import chain, pairwise, takewhile
from math import ceil, floor
from typing import TYPE_CHECKING, Literal

from shared.rules.errors import Invalid
from shared.rules.modifiers import Openings, Span
from shared.rules.timings.base import END_OF_TIME, LEAST_SECONDS, Batch, Timing
from shared.rules.timings.window import Band
from shared.rules.zones import zone

if TYPE_CHECKING:
    from shared.rules.cadence import Cadence

_MOST_DAYS_BARRED = 2500
"""After this many firing days in a row with no open slot, there is taken to be none.

That is every weekday under every pair of clock offsets: 7 years of a daily timing, 48 of a weekly.
"""
A_GLANCE = 60
"""The same limit for what is only shown, such as the pace, since a list asks it of every row."""


class Timetable:
    """Slots under a pause or a skip are listed, and `why_not` tells them apart."""

    def __init__(self, cadence: "Cadence", seed: str, patience: int) -> None:
        self._window, self._seed, self._patience = cadence.window, seed, patience
        self._jitter = cadence.jitter_seconds or 0
        try:
            self._timing = cadence.timing
            barring = cadence.active_hours or cadence.except_dates
            self._openings = Openings(cadence, zone(cadence.zone_name)) if barring else None
        except Invalid:
            self._timing, self._openings, self._window = Timing(), None, None
        # A rule's start is on the wall clock, and the rule applies it.
        self._first = 0 if cadence.rrule else _unix(cadence.starts_at, 0)
        self._end = _unix(cadence.ends_at, END_OF_TIME - 1) + 1
        self._paused_until = _unix(cadence.paused_until, 0)
        resumes = max(self._paused_until, _unix(cadence.skip_through, -1) + 1)
        self.resumes_at = _instant(resumes) if resumes else None

    def slots_after(self, after: datetime) -> Iterator[datetime]:
        return map(_instant, self._slots(floor(after.timestamp()) + 1, END_OF_TIME))

    def slots_between(self, start: datetime, end: datetime) -> Iterator[datetime]:
        """From `start` up to `end`."""
        return map(_instant, self._slots(ceil(start.timestamp()), ceil(end.timestamp())))

    def counts(self, edges: Sequence[datetime]) -> list[int]:
        """How many slots there are from each of these rising instants up to the next."""
        seconds = [ceil(edge.timestamp()) for edge in edges]
        if not seconds:
            return []
        reach = self._jitter and self._jitter + LEAST_SECONDS
        batches = self.batches(seconds[0] - self._jitter, seconds[-1] + reach)
        base, offsets = next(batches, _NO_MORE)
        passed, latest, ranks = 0, 0, []
        for edge in seconds:
            while base + offsets[-1] < edge and base < END_OF_TIME:
                passed, latest = passed + len(offsets), base + offsets[-1]
                base, offsets = next(batches, _NO_MORE)
            index = bisect_left(offsets, edge - base)
            before = base + offsets[index - 1] if index else latest
            # Only the last slot before an edge can be shifted across it.
            near = before + self._jitter >= edge
            crosses = near and self._shifted(before, base + offsets[index]) >= edge
            ranks.append(passed + index - crosses)
        return [later - earlier for earlier, later in pairwise(ranks)]

    def bands_after(self, after: datetime) -> Iterator[Band]:
        """A window's bands that close after `after`. One cut in two keeps its longer part."""
        barred = 0
        start = max(after, _instant(self._first))
        for band in self._window.bands_after(start) if self._window else ():
            opens, closes = (int(edge.timestamp()) for edge in band)
            if opens >= self._end or (barred := barred + 1) > self._patience:
                return
            parts = self._open(max(opens, self._first), min(closes, self._end))
            opens, closes = max(parts, key=lambda part: part[1] - part[0], default=(0, 0))
            if closes > max(opens, after.timestamp()):
                barred = 0
                yield Band(_instant(opens), _instant(closes))

    def bands_between(self, start: datetime, end: datetime) -> Iterator[Band]:
        """Whole bands, each of which overlaps the range."""
        return takewhile(lambda band: band.opens < end, self.bands_after(start))

    def fires_after(self, after: datetime) -> bool:
        return bool(next(chain(self.slots_after(after), self.bands_after(after)), None))

    def why_not(self, slot: datetime) -> Literal["paused", "skipped"] | None:
        if not self.resumes_at or slot >= self.resumes_at:
            return None
        return "paused" if slot.timestamp() < self._paused_until else "skipped"

    def unshifted(self, slot: datetime) -> datetime:
        """Where a slot would be with no jitter."""
        second = int(slot.timestamp())
        near = self.batches(second - self._jitter, second + 1)
        return _instant(max((base + offsets[-1] for base, offsets in near), default=second))

    def batches(self, since: int, until: int = END_OF_TIME) -> Iterator[Batch]:
        """The slots from one Unix time up to another, before jitter."""
        since, until, barred = max(since, self._first), min(until, self._end), 0
        for base, offsets in self._timing.batches(since) if since < until else ():
            first, end = base + offsets[0], base + offsets[-1] + 1
            if first >= until or (barred := barred + 1) > self._patience:
                return
            if since <= first and end <= until and not self._openings:
                barred = 0
                yield base, offsets
            elif since < end:
                for opens, closes in self._open(max(first, since), min(end, until)):
                    cut = bisect_left(offsets, opens - base), bisect_left(offsets, closes - base)
                    if part := offsets[cut[0] : cut[1]]:
                        barred = 0
                        yield base, part

    def _open(self, since: int, until: int) -> Iterator[Span]:
        return self._openings.within(since, until) if self._openings else iter([(since, until)])

    def _slots(self, since: int, until: int) -> Iterator[int]:
        reach = self._jitter and self._jitter + LEAST_SECONDS
        batches = self.batches(since - self._jitter, until + reach)
        slots = (base + offset for base, offsets in batches for offset in offsets)
        if not self._jitter:
            return slots
        pairs = pairwise(chain(slots, [END_OF_TIME]))
        shifted = (self._shifted(slot, following) for slot, following in pairs if following > since)
        return (slot for slot in shifted if since <= slot < until)

    def _shifted(self, slot: int, following: int) -> int:
        """Later by an amount fixed for this slot, but inside its hours and clear of the next."""
        limit = min(slot + self._jitter + 1, following - LEAST_SECONDS + 1, self._end)
        if limit <= slot + 1:
            return slot
        _, limit = next(self._open(slot, limit))
        drawn = int.from_bytes(blake2b(f"{self._seed} {slot}".encode(), digest_size=8).digest())
        return slot + drawn % (limit - slot)


_NO_MORE: Batch = (END_OF_TIME * 100, (0,))
_cached = lru_cache(maxsize=2048)(Timetable)


def timetable(cadence: "Cadence", seed: str = "", patience: int = _MOST_DAYS_BARRED) -> Timetable:
    """`seed` is the routine's id, so that routines with one timing are not all shifted alike."""
    if cadence.event:
        # An event's filter cannot be hashed.
        return Timetable(cadence, "", patience)
    return _cached(cadence, seed if cadence.jitter_seconds else "", patience)


def _unix(instant: str | None, default: int) -> int:
    return int(datetime.fromisoformat(instant).timestamp()) if instant else default


def _instant(second: int) -> datetime:
    return datetime.fromtimestamp(second, UTC)
