"""Where one routine's occurrences fall in a period, worked out without reading its runs."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property, lru_cache
from heapq import merge
from itertools import islice, takewhile
from operator import add, attrgetter
from typing import Literal, NamedTuple

from shared.operations.calendar.lives import FOREVER, REACH, TICK, History, Life, Stretch
from shared.operations.roster import Roster
from shared.rules.days import Period
from shared.rules.ids import first_id_at, instant_in, slot_run_id, with_guild
from shared.rules.planning import runs_left
from shared.rules.timetable import Timetable
from shared.rules.timings.window import Band
from shared.store.records.runs import Run, RunList
from shared.store.records.tallies import Tally
from shared.store.table import Range

MOST_A_ROUTINE = 500
Tense = Literal["past", "paused", "upcoming"]


class Mark(NamedTuple):
    """An occurrence, before it is known what became of it."""

    at: datetime
    tense: Tense
    run_id: str | None = None
    """The id that its run has, if it has one."""
    until: datetime | None = None
    """Set for a band."""


class Leg(NamedTuple):
    """A part of an era in which every slot is in the same tense."""

    stretch: Stretch
    since: datetime
    until: datetime
    tense: Tense


@dataclass
class Track:
    roster: Roster
    history: History
    period: Period
    life: Life
    tallies: list[tuple[date, Tally]] = field(default_factory=list)
    margins: list[tuple[date, Tally]] = field(default_factory=list)
    """Its counts on the days either side, where a window that spans midnight may have its run."""
    in_flight: list[Run] = field(default_factory=list)
    may_look_up: bool = True
    """If not, it is cut short where only its own list of runs could say what came next."""

    @cached_property
    def owed_since(self) -> datetime | None:
        """Its slot that has come and is yet to be claimed."""
        slot = self.life.last.plan.next_run_at
        if not self.life.routine or not slot or slot > self.roster.now or self._stopped:
            return None
        switched_on = self.roster.guild.enabled_at
        return None if switched_on and slot < switched_on else slot

    @cached_property
    def slots(self) -> dict[Tense, list[int]]:
        """How many slots its timings name in each piece of the period."""
        edges = self.period.edges
        found: dict[Tense, list[int]] = {}
        for leg in self._legs_within(edges[0], edges[-1]):
            first, last = self.period.piece_of(leg.since), self.period.piece_of(leg.until - TICK)
            counts = _slots_in(leg, edges[first + 1 : last + 1], self._present)
            pieces = found.setdefault(leg.tense, [0] * (len(edges) - 1))
            pieces[first : last + 1] = map(add, pieces[first : last + 1], counts)
        return found

    @cached_property
    def bands(self) -> list[Mark]:
        """Its windows that are still to close, and those that closed without a run."""
        windowed = [each for each in self.life.stretches if each.definition.cadence.window]
        marks = [mark for stretch in windowed for mark in self._empty_bands(stretch)]
        if self.life.last.definition.cadence.window:
            marks += self._coming_bands(self.life.last)
        return marks

    @property
    def demand(self) -> int:
        """How many occurrences it has in the period: never too few, and seldom too many."""
        if not self.may_look_up:
            return len(self.marks(MOST_A_ROUTINE))
        asked = slice(
            self.period.piece_of(self.period.start), self.period.piece_of(self.period.end)
        )
        named = sum(sum(pieces[asked]) for pieces in self.slots.values())
        unnamed = sum(tally.slot_runs + tally.event_runs for _, tally in self._overflowing)
        return named + unnamed + len(self._runs_asked_for) + len(self._asked_for(self.bands))

    def marks(self, most: int) -> list[Mark]:
        """Its first occurrences in the period."""
        series = [self._slot_marks(), self._asked_for(self.bands), self._run_marks()]
        marks = _once_each(merge(*series, key=attrgetter("at")))
        if not self.may_look_up:
            marks = takewhile(lambda mark: mark.at <= self._known_until, marks)
        return list(islice(marks, most))

    @property
    def overflows(self) -> bool:
        """Whether it has runs that neither its timing nor its counts name."""
        return bool(self._overflowing)

    @property
    def _stopped(self) -> bool:
        return bool(self.life.last.paused) or not self.roster.guild.routines_enabled

    @property
    def _present(self) -> datetime:
        """Everything earlier has been run, or never will be."""
        return self.owed_since or self.roster.now + TICK

    @cached_property
    def _runs_from(self) -> datetime:
        """When its coming slots begin to get runs, as things stand."""
        routine = self.life.routine
        if not routine or self._stopped or (routine.lack and not self.owed_since):
            return FOREVER
        return max(self._present, routine.plan.next_run_at or FOREVER)

    @property
    def _has_future(self) -> bool:
        routine = self.life.routine
        return bool(routine and not routine.ended and not routine.defect)

    @cached_property
    def _legs(self) -> list[Leg]:
        present, last = self._present, self.life.last
        timed = filter(_has_slots, self.life.stretches)
        legs = [
            Leg(each, each.slots_from, min(each.slots_until, present), "past") for each in timed
        ]
        if self._has_future and _has_slots(last):
            runs_from = self._runs_from
            legs.append(Leg(last, present, self._cut(present, runs_from, self._stopped), "paused"))
            legs.append(Leg(last, runs_from, self._cut(runs_from, FOREVER, True), "upcoming"))
        return legs

    def _cut(self, since: datetime, until: datetime, uses_runs: bool) -> datetime:
        """`until`, or sooner if `max_runs` would be reached."""
        last, end = self.life.last, min(until, self.period.edges[-1])
        left = runs_left(last.definition.cadence, last.plan)
        if left is None or not uses_runs or end <= since:
            return until
        if last.timetable.counts([since, end])[0] <= left:
            return until
        return next(islice(last.timetable.slots_between(since, end), left, None))

    def _legs_within(self, start: datetime, end: datetime) -> Iterator[Leg]:
        for stretch, since, until, tense in self._legs:
            if max(since, start) < min(until, end):
                yield Leg(stretch, max(since, start), min(until, end), tense)

    def _slot_marks(self) -> Iterator[Mark]:
        for leg in self._legs_within(self.period.start, self.period.end):
            for slot in leg.stretch.timetable.slots_between(leg.since, leg.until):
                run_id = slot_run_id(self.life.id, slot) if leg.tense == "past" else None
                yield Mark(slot, leg.tense, run_id)

    def _bands_of(self, stretch: Stretch, since: datetime) -> Iterator[Band]:
        """Those that close from `since` on, less any part from before it had that window."""
        start, end = max(since - REACH, self.period.edges[0]), self.period.edges[-1]
        born = self.life.window_since(stretch)
        for opens, closes in stretch.timetable.bands_between(start, min(end, stretch.slots_until)):
            if closes >= since and born < end:
                yield Band(max(opens, born), closes)

    def _empty_bands(self, stretch: Stretch) -> Iterator[Mark]:
        until = min(stretch.slots_until, self._present)
        runs = list(map(instant_in, self._known_runs))
        crowded = {day for day, tally in self.tallies + self.margins if tally.overflows}
        for opens, closes in self._bands_of(stretch, stretch.since):
            if closes >= until:
                return
            empty = bisect_left(runs, opens) == bisect_left(runs, closes)
            if empty and crowded.isdisjoint(map(self.period.days.day_of, (opens, closes - TICK))):
                yield Mark(opens, "past", until=closes)

    def _coming_bands(self, stretch: Stretch) -> Iterator[Mark]:
        if not self._has_future:
            return
        left = runs_left(stretch.definition.cadence, stretch.plan)
        for opens, closes in self._bands_of(stretch, self._present):
            if closes > self._runs_from:
                if left is not None and self._bands_before(stretch, opens, left) == left:
                    return
                yield Mark(opens, "upcoming", until=closes)
            elif self._runs_from == FOREVER or opens > self.roster.now:
                yield Mark(opens, "paused", until=closes)

    def _bands_before(self, stretch: Stretch, opens: datetime, most: int) -> int:
        """Of the coming ones, each of which uses up at least one run."""
        earlier = stretch.timetable.bands_between(self._runs_from, max(opens, self._runs_from))
        return sum(band.closes <= opens for band in islice(earlier, most))

    @cached_property
    def _known_runs(self) -> list[str]:
        """Ids of its runs that no timing names, as far as its counts and its record have them."""
        guild_id = self.roster.guild.id
        ends = (end for _, tally in self.tallies + self.margins for end in tally.unforeseen)
        ids = {with_guild("run", guild_id, end) for end in ends}
        ids.update(run.id for run in self.in_flight)
        return sorted(ids)

    @cached_property
    def _runs_asked_for(self) -> list[str]:
        ids, bounds = self._known_runs, (self.period.start, self.period.end)
        return ids[slice(*(bisect_left(ids, at, key=instant_in) for at in bounds))]

    @cached_property
    def _overflowing(self) -> list[tuple[date, Tally]]:
        return [(day, each) for day, each in self.tallies if each.unforeseen and each.overflows]

    @cached_property
    def _known_until(self) -> datetime:
        """The last run that is named on the first day that has more."""
        ends = self._overflowing[0][1].unforeseen
        return instant_in(with_guild("run", self.roster.guild.id, max(ends)))

    def _run_marks(self) -> Iterator[Mark]:
        """The index is asked only on reaching a day with more such runs than its count names."""
        known = map(_mark_of, self._runs_asked_for)
        if not self._overflowing or not self.may_look_up:
            yield from known
            return
        period, crowded = self.period, self._overflowing[0][0]
        yield from (each for each in known if each.at <= self._known_until)
        dawn = period.edges[period.piece_days.index(crowded)]
        yield from self._listed_runs(max(period.start, dawn))

    def _listed_runs(self, since: datetime) -> Iterator[Mark]:
        guild_id = self.roster.guild.id
        after, before = (
            Run.key_of(guild_id, first_id_at("run", guild_id, at)).pk
            for at in (since, self.period.end)
        )
        within = Range(self.life.id, after, before, limit=2 * MOST_A_ROUTINE)
        for key in self.roster.rt.store.table.listed(RunList.ROUTINE, within):
            yield _mark_of(key.pk.partition("#")[2])

    def _asked_for(self, marks: list[Mark]) -> list[Mark]:
        start, end = self.period.start, self.period.end
        return [m for m in marks if m.at < end and (m.until or m.at + TICK) > start]


def _slots_in(leg: Leg, within: list[datetime], present: datetime) -> list[int]:
    """For each piece that it touches. One cut at the present will not be asked for again."""
    table, cuts = leg.stretch.timetable, (leg.since, *within, leg.until)
    head, tail = leg.since == present, leg.until == present
    if len(whole := cuts[head : len(cuts) - tail]) < 2:
        return table.counts(cuts)
    before, after = table.counts(cuts[:2] * head), table.counts(cuts[-2:] * tail)
    return [*before, *_counts(table, whole), *after]


@lru_cache(maxsize=2048)
def _counts(table: Timetable, cuts: tuple[datetime, ...]) -> tuple[int, ...]:
    """A timetable never changes, and routines with the same timing share one."""
    return tuple(table.counts(cuts))


def _has_slots(stretch: Stretch) -> bool:
    return not (stretch.definition.cadence.window or stretch.definition.cadence.event)


def _mark_of(run_id: str) -> Mark:
    return Mark(instant_in(run_id), "past", run_id)


def _once_each(marks: Iterable[Mark]) -> Iterator[Mark]:
    seen: set[str] = set()
    for mark in marks:
        if mark.run_id not in seen:
            yield mark
        if mark.run_id:
            seen.add(mark.run_id)
