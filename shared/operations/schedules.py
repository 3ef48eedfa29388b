"""Routines: making, reading, editing and deleting them."""

from datetime import datetime

from pydantic import StrictBool

from shared.engine.edits import Edit
from shared.engine.revising import add_routine, remove_routine, revise_routine, with_pause
from shared.operations.access import (
    entries_of,
    local_zone,
    operated_agent,
    operated_routine,
    routine_of,
    visible_agent,
    visible_guild,
)
from shared.operations.callers import Caller
from shared.operations.damaged import remove_if_damaged
from shared.operations.editing import change, create
from shared.operations.vetting import Saving
from shared.rules.cadence import Cadence, amend, settle
from shared.rules.errors import Conflict
from shared.rules.ids import guild_of
from shared.rules.model import Description, omitted
from shared.rules.options import Instruction, RoutineOptions
from shared.rules.zones import iso
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition, Entry, PauseCause, Routine
from shared.store.store import Store
from shared.views.agents import AgentName
from shared.views.schedules import GuildSchedule, Schedule, schedule_fields, schedule_view


class NewSchedule(Cadence, RoutineOptions):
    description: Description
    instruction: Instruction
    paused: StrictBool = False
    allow_never: StrictBool = False
    """Store a timing that can never fire, flagged, where it would be refused."""

    @property
    def pause(self) -> PauseCause | None:
        """A pause with an end is kept in the cadence, and needs nobody to lift it."""
        timed = self.paused_until and not self.allow_never
        return "person" if self.paused and not timed else None


class SchedulePatch(NewSchedule):
    description: Description = omitted()
    instruction: Instruction = omitted()


def create_schedule(caller: Caller, agent_id: str, given: NewSchedule) -> Schedule:
    def work(edit: Edit) -> Schedule:
        definition = define(edit, caller, *operated_agent(caller, agent_id), given)
        entry = add_routine(edit, agent_id, definition, paused=given.pause)
        return schedule_view(entry)

    return create(caller, guild_of(agent_id), Schedule, work)


def define(
    edit: Edit, caller: Caller, guild: Guild, agent: Agent, given: NewSchedule, **more: object
) -> Definition:
    """A new routine's definition, checked. `more` sets the fields that callers cannot."""
    zone = local_zone(caller, agent, guild)
    definition = Definition(
        **given.given(Definition),
        guild_id=guild.id,
        id="",
        cadence=settle(given, now=edit.now, local_zone=zone, allow_never=given.allow_never),
        made_by=caller.actor.person_id,
    ).but(**more)
    named = frozenset(given.model_fields_set)
    return Saving(edit, caller, guild, agent, None, definition, named).vetted("routine")


def update_schedule(
    caller: Caller, agent_id: str, schedule_id: str, patch: SchedulePatch
) -> Schedule:
    def work(edit: Edit) -> Entry:
        guild, agent = operated_agent(caller, agent_id)
        entry = routine_of(caller, agent, schedule_id)
        return revise_routine(edit, entry, patched(edit, caller, guild, agent, entry, patch))

    return schedule_view(change(caller, guild_of(agent_id), work))


def patched(
    edit: Edit, caller: Caller, guild: Guild, agent: Agent, entry: Entry, patch: SchedulePatch
) -> Entry:
    """The routine as an edit would leave it, checked. What the patch leaves out stays."""
    old, named = entry.definition, frozenset(patch.model_fields_set)
    zone = local_zone(caller, agent, guild)
    cadence = amend(
        old.cadence,
        patch,
        now=edit.now,
        local_zone=zone,
        allow_never=patch.allow_never,
        runs=entry.routine.plan.runs,
    )
    if "paused" in named and "paused_until" not in named:
        cadence = cadence.but(paused_until=None)
    definition = old.but(**patch.given(Definition), cadence=cadence)
    definition = Saving(edit, caller, guild, agent, old, definition, named).vetted("routine")
    entry = entry._replace(definition=definition)
    return _switched(entry, old.cadence, patch, edit.now)


def _switched(entry: Entry, was: Cadence, patch: SchedulePatch, now: datetime) -> Entry:
    """A new pause with an end replaces one without. Sent again, it changes nothing."""
    until = entry.definition.cadence.paused_until
    if until and datetime.fromisoformat(until) > now and not patch.pause:
        if until != was.paused_until:
            return with_pause(entry, None)
        if patch.paused:
            return entry
    if "paused" not in patch.model_fields_set:
        return entry
    return with_pause(entry, "person" if patch.paused else None)


def skip_next(caller: Caller, schedule_id: str, agent_id: str | None = None) -> Schedule:
    """Pass over the planned slot. Asked again, it passes over the one after."""

    def work(edit: Edit) -> Schedule:
        _, _, entry = operated_routine(caller, schedule_id, agent_id)
        slot = None if entry.routine.paused else entry.routine.plan.next_run_at
        if not slot or not entry.definition.cadence.recurring:
            raise Conflict(
                "Only a recurring routine with a planned slot can skip it. "
                "Resume a paused one first, and move or delete a one-off.",
                code="nothing-to-skip",
            )
        return _skipping(edit, entry, iso(max(slot, edit.now.replace(microsecond=0))))

    return create(caller, guild_of(schedule_id), Schedule, work)


def cancel_skip(caller: Caller, schedule_id: str, agent_id: str | None = None) -> Schedule:
    """Put back the skipped slots that are still ahead."""

    def work(edit: Edit) -> Schedule:
        return _skipping(edit, operated_routine(caller, schedule_id, agent_id)[2], None)

    return change(caller, guild_of(schedule_id), work)


def _skipping(edit: Edit, entry: Entry, through: str | None) -> Schedule:
    definition = entry.definition.but(cadence=entry.definition.cadence.but(skip_through=through))
    return schedule_view(revise_routine(edit, entry, Entry(entry.routine, definition)))


def delete_schedule(caller: Caller, agent_id: str, schedule_id: str) -> None:
    def work(edit: Edit) -> None:
        if not remove_if_damaged(edit, caller, agent_id, schedule_id):
            remove_routine(edit, operated_routine(caller, schedule_id, agent_id)[2])

    change(caller, guild_of(agent_id), work)


def get_schedule(caller: Caller, agent_id: str, schedule_id: str) -> Schedule:
    _, agent = visible_agent(caller, agent_id)
    return schedule_view(routine_of(caller, agent, schedule_id))


def list_agent_schedules(caller: Caller, agent_id: str) -> list[Schedule]:
    guild, _ = visible_agent(caller, agent_id)
    return [schedule_view(entry) for entry in entries_in(caller.rt.store, guild.id, agent_id)]


def list_guild_schedules(caller: Caller, guild_id: str) -> list[GuildSchedule]:
    guild, store = visible_guild(caller, guild_id), caller.rt.store
    entries = entries_in(store, guild_id)
    agents = store.get_many(Agent, guild_id, {entry.routine.agent_id for entry in entries})
    return [
        GuildSchedule(
            **schedule_fields(entry),
            guild_routines_enabled=guild.routines_enabled,
            agent=AgentName.showing(agent),
        )
        for entry in entries
        if (agent := agents.get(entry.routine.agent_id)) and not agent.deleted and not agent.job
    ]


def entries_in(store: Store, guild_id: str, agent_id: str | None = None) -> list[Entry]:
    """A guild's routines of every source, or one agent's, oldest first."""
    routines = [
        each for each in store.query(Routine, guild_id) if agent_id in (None, each.agent_id)
    ]
    return entries_of(store, sorted(routines, key=lambda routine: routine.created_at))
