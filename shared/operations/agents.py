"""Agents and their secrets."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from shared.credentials import Credentials, new_signing_secret
from shared.engine.chores import CHORE_LEASE
from shared.engine.edits import Edit
from shared.engine.pulling import is_online
from shared.operations.access import (
    operated_agent,
    operated_guild,
    own_guild,
    visible_agent,
    visible_guild,
)
from shared.operations.callers import Caller
from shared.operations.editing import change, create, log_difference
from shared.operations.listing import in_order
from shared.operations.purging import purge_agent
from shared.operations.served_tools import listed_tools, servers_of, tools_after
from shared.operations.vetting import Saving
from shared.rules.errors import Conflict
from shared.rules.ids import guild_of, new_id
from shared.rules.model import Model, Name, omitted
from shared.rules.options import AgentOptions
from shared.rules.permissions import AgentTool
from shared.rules.runners import Runner
from shared.runtime import Runtime
from shared.store.records.agents import Agent, Lock
from shared.store.records.chores import AgentPurge
from shared.store.records.guilds import Guild
from shared.store.records.workers import Worker
from shared.views.agents import AgentView, NewAgentView, SecretView
from shared.views.pages import PAGE, Page


class NewAgent(AgentOptions):
    name: Name
    runner: Runner


class AgentPatch(AgentOptions):
    name: Name = omitted()
    runner: Runner = omitted()


class Rotation(Model):
    grace_seconds: Annotated[int, Field(strict=True, ge=0, le=30 * 86_400)] = 86_400
    """How long wake-ups also carry the old secret's signature."""


def create_agent(caller: Caller, guild_id: str, given: NewAgent) -> NewAgentView:
    if servers_of(given.runner) and "tools" not in given.model_fields_set:
        operated_guild(caller, guild_id)
        given = given.but(tools=ask_servers(caller.rt, given.runner))

    def work(edit: Edit) -> NewAgentView:
        agent, secret = add_agent(edit, caller, operated_guild(caller, guild_id), given)
        return NewAgentView.showing(
            agent, signing_secret=secret, online=False if agent.pulls else None
        )

    return create(caller, guild_id, NewAgentView, work)


def add_agent(
    edit: Edit,
    caller: Caller,
    guild: Guild,
    given: NewAgent,
    *,
    job: bool = False,
    agent_id: str | None = None,
) -> tuple[Agent, str]:
    """Stage a new agent. Returns it and its signing secret."""
    agent_id = agent_id or new_id("agt", guild.id)
    runner = given.runner.keeping_credentials(None)
    credentials = Credentials(runner=runner, signing_secret=new_signing_secret())
    agent = Agent(
        **given.given() | {"runner": runner.masked()},
        guild_id=guild.id,
        id=agent_id,
        sealed=credentials.sealed(agent_id, edit.rt.vault),
        created_at=edit.now,
        updated_at=edit.now,
        job=job,
    )
    agent = edit.tx.put(Saving(edit, caller, guild, agent, None, agent).vetted("agent"))
    if not job:
        after = AgentView.showing(agent).model_dump(mode="json", exclude_defaults=True)
        edit.log(agent, "created", f'Created "{agent.name}"', after=after)
    return agent, credentials.signing_secret


def list_agents(
    caller: Caller, guild_id: str, cursor: str | None = None, limit: int = PAGE
) -> Page[AgentView]:
    """An agent's token sees that agent."""
    if caller.agent_id:
        own_guild(caller, guild_id)
        return Page[AgentView](items=[get_agent(caller, caller.agent_id)], next_cursor=None)
    visible_guild(caller, guild_id)
    agents, cursor = in_order(caller.rt.store, Agent, guild_id, cursor, limit)
    shown = [agent for agent in agents if not agent.deleted and not agent.job]
    return Page[AgentView](items=agent_views(caller.rt, shown), next_cursor=cursor)


def agent_names(caller: Caller, guild_id: str) -> dict[str, str]:
    """By id, in order of name, for all that `list_agents` lists. It reads no locks."""
    if caller.agent_id:
        return {agent.id: agent.name for agent in list_agents(caller, guild_id).items}
    visible_guild(caller, guild_id)
    agents = sorted(caller.rt.store.query(Agent, guild_id), key=lambda each: each.name.casefold())
    return {agent.id: agent.name for agent in agents if not agent.deleted and not agent.job}


def get_agent(caller: Caller, agent_id: str) -> AgentView:
    return agent_views(caller.rt, [visible_agent(caller, agent_id)[1]])[0]


def update_agent(caller: Caller, agent_id: str, patch: AgentPatch) -> AgentView:
    served: tuple[AgentTool, ...] = ()
    if "runner" in patch.model_fields_set and servers_of(patch.runner):
        _, old = operated_agent(caller, agent_id)
        served = () if _chooses_tools(patch, old) else ask_servers(caller.rt, patch.runner, old)

    def work(edit: Edit) -> Agent:
        return revise_agent(edit, caller, *operated_agent(caller, agent_id), patch, served)

    return agent_views(caller.rt, [change(caller, guild_of(agent_id), work)])[0]


def refresh_tools(caller: Caller, agent_id: str) -> AgentView:
    """Ask its MCP servers for their tools again. No routine gains any."""
    _, agent = operated_agent(caller, agent_id)
    if not servers_of(agent.runner):
        detail = "This agent has no MCP servers to ask. Set its tools yourself."
        raise Conflict(detail, code="no-mcp-servers")
    tools = listed_tools(caller.rt, Credentials.of(agent, caller.rt.vault).runner, agent.tools)
    return update_agent(caller, agent_id, AgentPatch(tools=tools))


def revise_agent(
    edit: Edit,
    caller: Caller,
    guild: Guild,
    old: Agent,
    patch: AgentPatch,
    served: tuple[AgentTool, ...] = (),
) -> Agent:
    """Stage an edit. If it changes nothing, nothing is written. `served` is from `ask_servers`."""
    given = patch.given()
    agent = old.but(**given)
    if "runner" in given:
        credentials = Credentials.of(old, edit.rt.vault)
        runner = patch.runner.keeping_credentials(credentials.runner)
        agent = agent.but(runner=runner.masked())
        if not _chooses_tools(patch, old):
            agent = agent.but(tools=tools_after(old.tools, credentials.runner, runner, served))
        if runner.model_dump() != credentials.runner.model_dump():
            agent = agent.but(sealed=credentials.but(runner=runner).sealed(old.id, edit.rt.vault))
    agent = Saving(edit, caller, guild, agent, old, agent, frozenset(given)).vetted("agent")
    if not log_difference(
        edit, agent, agent.name, AgentView.showing(old), AgentView.showing(agent)
    ):
        if agent.sealed == old.sealed:
            return old
        edit.log(agent, "updated", f'Changed the credentials of "{agent.name}"')
    if old.pulls and not agent.pulls:
        _wait_for_no_worker(edit, agent)
    return edit.tx.put(agent.but(updated_at=edit.now))


def rotate_secret(caller: Caller, agent_id: str, rotation: Rotation) -> SecretView:
    def work(edit: Edit) -> SecretView:
        return replace_secret(edit, operated_agent(caller, agent_id)[1], rotation)

    return create(caller, guild_of(agent_id), SecretView, work)


def replace_secret(edit: Edit, agent: Agent, rotation: Rotation) -> SecretView:
    old = Credentials.of(agent, edit.rt.vault)
    new = old.but(
        signing_secret=new_signing_secret(),
        previous_secret=old.signing_secret,
        previous_until=edit.now + timedelta(seconds=rotation.grace_seconds),
    )
    edit.tx.put(agent.but(sealed=new.sealed(agent.id, edit.rt.vault), updated_at=edit.now))
    edit.log(agent, "rotated", f'Rotated the signing secret of "{agent.name}"')
    return SecretView(signing_secret=new.signing_secret)


def delete_agent(caller: Caller, agent_id: str) -> None:
    """Its routines go with it. Its runs stay for as long as any do."""

    def work(edit: Edit) -> AgentPurge:
        _, agent = operated_agent(caller, agent_id)
        edit.log(agent, "deleted", f'Deleted "{agent.name}"')
        return mark_deleted(edit, agent)

    purge_agent(caller.rt, change(caller, guild_of(agent_id), work))


def mark_deleted(edit: Edit, agent: Agent) -> AgentPurge:
    edit.tx.put(agent.but(deleted=True))
    due = edit.now + CHORE_LEASE
    return edit.tx.put(AgentPurge(guild_id=agent.guild_id, id=agent.id, due=due, by=edit.actor))


def agent_views(rt: Runtime, agents: Sequence[Agent]) -> list[AgentView]:
    locks = [Lock.key_of(agent.guild_id, agent.id) for agent in agents]
    workers = [Worker.key_of(agent.guild_id, agent.id) for agent in agents if agent.pulls]
    loaded, now = rt.store.load(locks + workers), rt.clock.now()
    return [
        AgentView.showing(
            agent,
            busy=bool(lock and lock.busy(now)),
            online=is_online(worker, now) if agent.pulls else None,
            last_seen_at=worker.seen_at if worker else None,
        )
        for agent in agents
        for lock in [loaded.get(Lock, agent.guild_id, agent.id)]
        for worker in [loaded.get(Worker, agent.guild_id, agent.id)]
    ]


def ask_servers(rt: Runtime, runner: Runner, old: Agent | None = None) -> tuple[AgentTool, ...]:
    """The tools of its MCP servers, unless those are as they were.

    Never call it within an edit, where a slow server would hold up a pause or the breaker.
    """
    was = Credentials.of(old, rt.vault).runner if old else None
    runner = runner.keeping_credentials(was)
    if servers_of(runner) == servers_of(was):
        return ()
    return listed_tools(rt, runner, old.tools if old else ())


def _chooses_tools(patch: AgentPatch, old: Agent) -> bool:
    return "tools" in patch.model_fields_set and patch.tools != old.tools


def _wait_for_no_worker(edit: Edit, agent: Agent) -> None:
    """Whatever was waiting for a worker to ask is owed the lock now."""
    blank = Lock(guild_id=agent.guild_id, id=agent.id)
    lock = edit.rt.store.at(Lock, blank.key) or blank
    edit.tx.put(lock if lock.holder else lock.freed(edit.now))
