"""Finding what a caller names, if they may have it.

What is in another guild is not found. Only what they can see is ever forbidden.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from shared.operations.callers import Caller
from shared.rules.errors import Conflict, Forbidden, NotFound
from shared.rules.ids import guild_of
from shared.rules.runners import EchoRunner
from shared.store.record import Record
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition, Entry, Routine
from shared.store.records.runs import Run
from shared.store.store import Store

R = TypeVar("R", bound=Record)
_AGENTS_OWN = "An agent's token is for its own tools, busy lock and runs. Use an operator's."


def own_guild(caller: Caller, guild_id: str, noun: str = "guild") -> Guild:
    """The guild, for any of its tokens. Most callers want `visible_guild`."""
    mine = caller.guild_id in (None, guild_id)
    guild = caller.rt.store.get(Guild, guild_id, guild_id) if mine else None
    if not guild or guild.deleted:
        raise NotFound(noun)
    return guild


def visible_guild(caller: Caller, guild_id: str, noun: str = "guild") -> Guild:
    guild = own_guild(caller, guild_id, noun)
    if caller.role == "agent":
        raise Forbidden(_AGENTS_OWN)
    return guild


def operated_guild(caller: Caller, guild_id: str, noun: str = "guild") -> Guild:
    """For a change that bears on the whole guild."""
    guild = visible_guild(caller, guild_id, noun)
    require_operator(caller)
    if caller.agent_ids is not None:
        raise Forbidden("You may change only some agents. Ask an operator of the whole guild.")
    return guild


def found(caller: Caller, kind: type[R], record_id: str, noun: str) -> tuple[Guild, R]:
    """A record by its id, and its guild. Checks the guild, but not the caller's role."""
    guild_id = guild_of(record_id)
    if caller.guild_id not in (None, guild_id):
        raise NotFound(noun)
    store = caller.rt.store
    loaded = store.load([Guild.key_of(guild_id, guild_id), kind.key_of(guild_id, record_id)])
    guild, record = loaded.get(Guild, guild_id, guild_id), loaded.get(kind, guild_id, record_id)
    gone = not record or getattr(record, "deleted", False) or record.expired(caller.rt.clock.now())
    if not guild or guild.deleted or not record or gone:
        raise NotFound(noun)
    return guild, record


def found_in(caller: Caller, guild_id: str, kind: type[R], record_id: str, noun: str) -> R:
    """For an address that names the guild as well as the record."""
    guild, record = found(caller, kind, record_id, noun)
    if guild.id != guild_id:
        raise NotFound(noun)
    return record


def visible(caller: Caller, kind: type[R], record_id: str, noun: str) -> R:
    """A record that belongs to the whole guild, for anyone who may see that."""
    guild, record = found(caller, kind, record_id, noun)
    visible_guild(caller, guild.id)
    return record


def operated(caller: Caller, kind: type[R], record_id: str, noun: str) -> R:
    guild, record = found(caller, kind, record_id, noun)
    operated_guild(caller, guild.id)
    return record


def visible_agent(caller: Caller, agent_id: str) -> tuple[Guild, Agent]:
    guild, agent = found(caller, Agent, agent_id, "agent")
    if agent.job:
        raise NotFound("agent")
    _require_own(caller, agent.id)
    return guild, agent


def operated_agent(caller: Caller, agent_id: str) -> tuple[Guild, Agent]:
    guild, agent = visible_agent(caller, agent_id)
    require_operator(caller, agent.id)
    return guild, agent


def driven_agent(caller: Caller, agent_id: str) -> tuple[Guild, Agent]:
    """For what the agent's own token may do, as well as its operators."""
    guild, agent = (visible_agent if caller.role == "agent" else operated_agent)(caller, agent_id)
    require_backing(caller)
    return guild, agent


def routine_of(caller: Caller, agent: Agent, schedule_id: str) -> Entry:
    routine = caller.rt.store.get(Routine, agent.guild_id, schedule_id)
    if not routine or routine.agent_id != agent.id or routine.expired(caller.rt.clock.now()):
        raise NotFound("schedule")
    return _entry_of(caller.rt.store, routine)


def visible_routine(
    caller: Caller, schedule_id: str, agent_id: str | None = None, noun: str = "schedule"
) -> tuple[Guild, Agent, Entry]:
    """A routine of any source, by its id. A job comes with the agent that stands behind it."""
    if agent_id:
        try:
            guild, owner = visible_agent(caller, agent_id)
        except NotFound:
            if not _has_lost(caller, schedule_id, agent_id):
                raise
        else:
            return guild, owner, routine_of(caller, owner, schedule_id)
    guild, routine = found(caller, Routine, schedule_id, noun)
    agent = caller.rt.store.get(Agent, guild.id, routine.agent_id) or lost_agent(routine)
    if agent.deleted:
        raise NotFound(noun)
    _require_own(caller, agent.id)
    return guild, agent, _entry_of(caller.rt.store, routine)


def operated_routine(
    caller: Caller, schedule_id: str, agent_id: str | None = None, noun: str = "schedule"
) -> tuple[Guild, Agent, Entry]:
    guild, agent, entry = visible_routine(caller, schedule_id, agent_id, noun)
    require_operator(caller, agent.id)
    return guild, agent, entry


def visible_run(caller: Caller, run_id: str) -> Run:
    _, run = found(caller, Run, run_id, "run")
    if caller.run_id != run.id:
        _require_own(caller, run.agent_id)
    return run


def entries_of(store: Store, routines: Sequence[Routine]) -> list[Entry]:
    """A routine whose definition is damaged is left out, so that it hides no other."""
    loaded = store.load(Definition.key_of(each.guild_id, each.definition_id) for each in routines)
    entries = []
    for routine in routines:
        with suppress(ValidationError):
            if definition := loaded.get(Definition, routine.guild_id, routine.definition_id):
                entries.append(Entry(routine, definition))
    return entries


def lost_agent(routine: Routine) -> Agent:
    """Stands in for a record that is lost, so that its routine can be seen, moved and deleted."""
    return Agent(
        guild_id=routine.guild_id,
        id=routine.agent_id,
        name="A lost agent",
        runner=EchoRunner(kind="echo"),
        sealed="",
        archived=True,
        created_at=routine.created_at,
        updated_at=routine.created_at,
    )


def require_operator(caller: Caller, agent_id: str | None = None) -> None:
    if caller.role == "agent":
        raise Forbidden(_AGENTS_OWN)
    if caller.role == "viewer":
        raise Forbidden("A viewer cannot make changes. Ask an operator.")
    if agent_id and not caller.may_change(agent_id):
        raise Forbidden("This agent is not one that you may change. Ask one of its operators.")


def require_backing(caller: Caller) -> None:
    """An agent's token acts only while its person may change that agent."""
    person, agent_id = caller.person, caller.agent_id
    if not person or not agent_id:
        return
    if person.role == "viewer" or not (caller.agent_ids is None or agent_id in caller.agent_ids):
        raise Forbidden(
            f'This token is for "{person.name}", who may not change this agent. '
            "Make one for someone who may."
        )


def require_admin(caller: Caller) -> None:
    if caller.role != "admin":
        raise Forbidden("Only an admin can do this. Use the deployment's admin token.")


def local_zone(caller: Caller, agent: Agent | None, guild: Guild | None) -> str | None:
    """The zone of words and local times that name none."""
    zones = (level.timezone for level in (caller.person, agent, guild) if level)
    return next(filter(None, zones), None)


def _entry_of(store: Store, routine: Routine) -> Entry:
    if not (entries := entries_of(store, [routine])):
        raise Conflict(
            "This routine's stored definition is lost or damaged. Delete it and add it again: "
            "the change log has what it said.",
            code="damaged",
        )
    return entries[0]


def _has_lost(caller: Caller, schedule_id: str, agent_id: str) -> bool:
    guild_id, store = guild_of(agent_id), caller.rt.store
    if caller.guild_id not in (None, guild_id) or guild_of(schedule_id) != guild_id:
        return False
    routine = store.get(Routine, guild_id, schedule_id)
    theirs = routine is not None and routine.agent_id == agent_id
    return theirs and not store.get(Agent, guild_id, agent_id)


def _require_own(caller: Caller, agent_id: str) -> None:
    if caller.role == "agent" and caller.agent_id != agent_id:
        raise Forbidden(_AGENTS_OWN)
