"""How each routine stood at each moment, deleted ones too."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from shared.operations.roster import Filters, Roster, readable_definitions
from shared.rules.planning import Position, runs_left
from shared.rules.timetable import Timetable, timetable
from shared.store.records.routines import Definition, Era, PauseCause, Routine

FOREVER = datetime(9000, 1, 1, tzinfo=UTC)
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

    @cached_property
    def timetable(self) -> Timetable:
        return timetable(self.definition.cadence, self.plan.seed)

    @cached_property
    def slots_until(self) -> datetime:
        """Its timing goes on naming slots after its runs are used up or its job is ended."""
        if self.paused == "ended":
            return self.since
        if runs_left(self.definition.cadence, self.plan) == 0:
            return min(self.until, (self.plan.spent_at or self.since - TICK) + TICK)
        return self.until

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
    eras = roster.rt.store.query(Era, guild.id, after=Era.id_from(since - TICK))
    off = [(era.since + TICK, era.until + TICK) for era in eras if not era.schedule_id]
    if not guild.routines_enabled:
        off.append(((guild.disabled_at or guild.created_at) + TICK, FOREVER))
    ended = _ended_stretches(roster, eras)
    lives = [
        Life(routine.id, [*_before(routine, ended[routine.id]), _present(routine, of)], routine)
        for routine, of in roster.matching(filters)
    ]
    if not filters.by_state:
        present = {routine.id for routine, _ in roster.entries}.union(roster.unreadable)
        gone = (Life(name, past, None) for name, past in ended.items() if name not in present)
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


def _before(routine: Routine, stretches: list[Stretch]) -> list[Stretch]:
    """Leaves out an era that an edit ended after the routine was read."""
    return [each for each in stretches if each.until <= routine.changed_at + TICK]


def _present(routine: Routine, definition: Definition) -> Stretch:
    since = routine.changed_at + TICK
    return Stretch(
        routine.id, since, FOREVER, routine.agent_id, definition, routine.paused, routine.plan
    )
