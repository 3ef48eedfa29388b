"""Routines: making, reading, editing and deleting them."""

from pydantic import StrictBool

from shared.engine.edits import Edit
from shared.engine.revising import add_routine, remove_routine, revise_routine, with_pause
from shared.operations.access import (
    entries_of,
    local_zone,
    operated_agent,
    routine_of,
    visible_agent,
    visible_guild,
)
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.operations.vetting import Saving
from shared.rules.cadence import Cadence, amend, settle
from shared.rules.ids import guild_of
from shared.rules.model import Description, omitted
from shared.rules.options import Instruction, RoutineOptions
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition, Entry, Routine
from shared.store.store import Store
from shared.views.agents import AgentName
from shared.views.schedules import GuildSchedule, Schedule, schedule_fields, schedule_view


class NewSchedule(Cadence, RoutineOptions):
    description: Description
    instruction: Instruction
    paused: StrictBool = False


class SchedulePatch(NewSchedule):
    description: Description = omitted()
    instruction: Instruction = omitted()


def create_schedule(caller: Caller, agent_id: str, given: NewSchedule) -> Schedule:
    def work(edit: Edit) -> Schedule:
        definition = define(edit, caller, *operated_agent(caller, agent_id), given)
        entry = add_routine(edit, agent_id, definition, paused="person" if given.paused else None)
        return schedule_view(entry)

    return create(caller, guild_of(agent_id), Schedule, work)


def define(
    edit: Edit, caller: Caller, guild: Guild, agent: Agent, given: NewSchedule, **more: object
) -> Definition:
    """A new routine's definition, checked. `more` sets the fields that callers cannot."""
    definition = Definition(
        **given.given(Definition),
        guild_id=guild.id,
        id="",
        cadence=settle(given, now=edit.now, local_zone=local_zone(caller, agent, guild)),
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
    cadence = amend(old.cadence, patch, now=edit.now, local_zone=zone)
    definition = old.but(**patch.given(Definition), cadence=cadence)
    definition = Saving(edit, caller, guild, agent, old, definition, named).vetted("routine")
    entry = entry._replace(definition=definition)
    return with_pause(entry, "person" if patch.paused else None) if "paused" in named else entry


def delete_schedule(caller: Caller, agent_id: str, schedule_id: str) -> None:
    def work(edit: Edit) -> None:
        _, agent = operated_agent(caller, agent_id)
        remove_routine(edit, routine_of(caller, agent, schedule_id))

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
