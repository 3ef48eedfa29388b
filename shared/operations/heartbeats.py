"""A heartbeat: an agent's one routine without an instruction."""

from shared.engine.edits import Edit
from shared.engine.revising import add_routine, remove_routine, revise_routine
from shared.operations.access import entries_of, operated_agent, visible_agent
from shared.operations.callers import Caller
from shared.operations.editing import change
from shared.operations.overlaps import crowding, overlaps_among
from shared.operations.schedules import SchedulePatch, define, entries_in, patched
from shared.rules.errors import NotFound
from shared.rules.ids import derived_id, guild_of
from shared.runtime import Runtime
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Entry, Routine
from shared.views.heartbeats import Heartbeat
from shared.views.schedules import schedule_fields


def heartbeat_id(agent_id: str) -> str:
    return derived_id("sch", guild_of(agent_id), agent_id, "heartbeat")


def get_heartbeat(caller: Caller, agent_id: str) -> Heartbeat:
    _, agent = visible_agent(caller, agent_id)
    return _view(caller.rt, agent, _required(caller.rt, agent))


def set_heartbeat(caller: Caller, agent_id: str, given: SchedulePatch) -> Heartbeat:
    """Give the agent a heartbeat, or edit the one that it has. What is left out stays."""

    def work(edit: Edit) -> tuple[Agent, Entry]:
        guild, agent = operated_agent(caller, agent_id)
        return agent, stage_heartbeat(edit, caller, guild, agent, given)

    return _view(caller.rt, *change(caller, guild_of(agent_id), work))


def stage_heartbeat(
    edit: Edit, caller: Caller, guild: Guild, agent: Agent, given: SchedulePatch
) -> Entry:
    if entry := _stored(edit.rt, agent):
        return revise_routine(edit, entry, patched(edit, caller, guild, agent, entry, given))
    whole = given.but(
        description=given.description or "Heartbeat", instruction=given.instruction or ""
    )
    routine, definition = add_routine(
        edit,
        agent.id,
        define(edit, caller, guild, agent, whole, source="heartbeat"),
        paused=given.pause,
        schedule_id=heartbeat_id(agent.id),
    )
    # One that was deleted had the same id, and a run claimed for it must stay stopped.
    return Entry(edit.tx.put(routine.but(resumed_at=edit.now)), definition)


def delete_heartbeat(caller: Caller, agent_id: str) -> None:
    def work(edit: Edit) -> None:
        remove_routine(edit, _required(edit.rt, operated_agent(caller, agent_id)[1]))

    change(caller, guild_of(agent_id), work)


def _stored(rt: Runtime, agent: Agent) -> Entry | None:
    routine = rt.store.get(Routine, agent.guild_id, heartbeat_id(agent.id))
    return entries_of(rt.store, [routine])[0] if routine else None


def _required(rt: Runtime, agent: Agent) -> Entry:
    if not (entry := _stored(rt, agent)):
        raise NotFound("heartbeat", "Give the agent one with PUT and a timing.")
    return entry


def _view(rt: Runtime, agent: Agent, heartbeat: Entry) -> Heartbeat:
    entries = entries_in(rt.store, agent.guild_id, agent.id)
    return Heartbeat(
        **schedule_fields(heartbeat),
        overlaps=overlaps_among(rt, agent.guild_id, entries, {agent.id: agent}),
        crowding=crowding(heartbeat, entries, rt.clock.now()),
    )
