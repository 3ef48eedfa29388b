"""How each routine stood at each moment, deleted ones too."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from random import Random

from shared.operations.roster import Filters, Roster, readable_definitions
from shared.rules.planning import Position, plan_modified, runs_left
from shared.rules.timetable import Timetable, timetable
from shared.store.records.routines import Definition, Era, PauseCause, Routine

FOREVER = datetime(9000, 1, 1, tzinfo=UTC)
REACH = timedelta(days=2)
"""Further than a window stays open, or jitter shifts a slot."""
TICK = timedelta.resolution
"""A plan starts strictly after an edit, so a slot at the very instant belongs to the old era."""


@dataclass(frozen=True)
class Stretch:
    """One era of a routine: from `since` up to `until`."""

    schedule_id: str
    since: datetime
    until: datetime
    agent_id: str
    definition: Definition
    paused: PauseCause | None
    plan: Position
    """As it ended, or as it is now."""
    plan_from: datetime | None = None
    """This and the next are set where a slot was moved across an edit: see `_joined`."""
    plan_until: datetime = FOREVER

    @cached_property
    def timetable(self) -> Timetable:
        return timetable(self.definition.cadence, self.plan.seed)

    @property
    def slots_from(self) -> datetime:
        return self.plan_from or self.since

    @cached_property
    def slots_until(self) -> datetime:
        """Its timing goes on naming slots after its runs are used up or its job is ended."""
        until = min(self.until, self.plan_until)
        if self.paused == "ended":
            return self.since
        if runs_left(self.definition.cadence, self.plan) == 0:
            return min(until, self.plan.spent_at + TICK if self.plan.spent_at else self.since)
        return until

    def owed(self, slot: datetime) -> bool:
        """Whether the slot had come due and was still to be run."""
        waiting_since = self.plan.next_run_at
        return not self.paused and waiting_since is not None and waiting_since <= slot


@dataclass(frozen=True)
class Life:
    id: str
    stretches: list[Stretch]
    """In order, from the first that is of interest."""
    routine: Routine | None
    """None once it is deleted."""

    @property
    def last(self) -> Stretch:
        return self.stretches[-1]

    def window_since(self, stretch: Stretch) -> datetime:
        """When it was given the window that it has in this era."""
        window, since = stretch.definition.cadence.window, stretch.since
        for each in reversed(self.stretches):
            if each.until == since and each.definition.cadence.window == window:
                since = each.since
        return since - TICK

    def stretch_at(self, instant: datetime) -> Stretch:
        return next((each for each in self.stretches if instant < each.until), self.last)


@dataclass(frozen=True)
class History:
    lives: list[Life]
    off: list[tuple[datetime, datetime]]
    """When the guild's routines were switched off."""

    def off_at(self, instant: datetime) -> bool:
        return any(since <= instant < until for since, until in self.off)


def read_history(roster: Roster, filters: Filters, since: datetime) -> History:
    """Of the routines that match as they are now, or as they last were."""
    guild = roster.guild
    eras = roster.rt.store.query(Era, guild.id, after=Era.id_from(since - REACH))
    off = [(era.since + TICK, era.until + TICK) for era in eras if not era.schedule_id]
    if not guild.routines_enabled:
        off.append(((guild.disabled_at or guild.created_at) + TICK, FOREVER))
    ended = _ended_stretches(roster, eras)
    lives = [
        Life(routine.id, _joined(_up_to_now(routine, definition, ended[routine.id])), routine)
        for routine, definition in roster.matching(filters)
    ]
    if not filters.by_state:
        present = {routine.id for routine, _ in roster.entries}.union(roster.unreadable)
        gone = (
            Life(name, _joined(past), None) for name, past in ended.items() if name not in present
        )
        lives += [
            life
            for life in gone
            if filters.admit(life.id, life.last.agent_id, life.last.definition)
        ]
    return History(lives, off)


def _ended_stretches(roster: Roster, eras: list[Era]) -> dict[str, list[Stretch]]:
    wanted = {era.definition_id for era in eras if era.definition_id}
    definitions = readable_definitions(roster.rt, roster.guild.id, wanted)
    found: dict[str, list[Stretch]] = defaultdict(list)
    for era in sorted(eras, key=lambda era: (era.until, era.since)):
        definition = definitions.get(era.definition_id or "")
        if era.schedule_id and era.agent_id and definition:
            found[era.schedule_id].append(
                Stretch(
                    era.schedule_id,
                    era.since + TICK,
                    era.until + TICK,
                    era.agent_id,
                    definition,
                    era.paused,
                    era.plan or Position(),
                )
            )
    return found


def _up_to_now(routine: Routine, definition: Definition, ended: list[Stretch]) -> list[Stretch]:
    """Leaves out an era that an edit ended after the routine was read."""
    since = routine.changed_at + TICK
    present = Stretch(
        routine.id, since, FOREVER, routine.agent_id, definition, routine.paused, routine.plan
    )
    return [*(each for each in ended if each.until <= since), present]


def _joined(stretches: list[Stretch]) -> list[Stretch]:
    """New modifiers, such as jitter, can move a slot across the edit. It is still one slot."""
    joined = stretches[:1]
    for stretch in stretches[1:]:
        before = joined[-1]
        first, table = _first_planned(before, stretch), stretch.timetable
        modified = stretch.definition.cadence != before.definition.cadence
        if first and first < stretch.since and modified:
            taken = table.unshifted(first)
            joined = [replace(each, plan_until=min(taken, each.plan_until)) for each in joined]
            stretch = replace(stretch, plan_from=first)
        elif first and stretch.definition.cadence.jitter_seconds:
            spent = next(table.slots_between(stretch.since, first), None)
            if spent and table.unshifted(spent) < stretch.since and not table.why_not(spent):
                stretch = replace(stretch, plan_from=spent + TICK)
        joined.append(stretch)
    return joined


def _first_planned(before: Stretch, stretch: Stretch) -> datetime | None:
    """The slot that an edit left planned, if it went on from the old plan."""
    was, cadence = before.definition.cadence, stretch.definition.cadence
    if before.paused or cadence.window or cadence.event or not cadence.same_slots(was):
        return None
    if cadence == was:
        return before.plan.next_run_at
    plan = before.plan.but(seed=stretch.plan.seed)
    return plan_modified(was, cadence, plan, now=stretch.since - TICK, rng=Random()).next_run_at
