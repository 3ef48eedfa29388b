"""Agents and their secrets."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from shared.credentials import Credentials, new_signing_secret
from shared.engine.chores import CHORE_LEASE
from shared.engine.edits import Edit
from shared.operations.access import operated_agent, operated_guild, visible_agent, visible_guild
from shared.operations.callers import Caller
from shared.operations.editing import change, create, log_difference
from shared.operations.purging import purge_agent
from shared.operations.vetting import Saving
from shared.rules.ids import guild_of, new_id
from shared.rules.model import Model, Name, omitted
from shared.rules.options import AgentOptions
from shared.rules.runners import Runner
from shared.runtime import Runtime
from shared.store.records.agents import Agent, Lock
from shared.store.records.chores import AgentPurge
from shared.store.records.guilds import Guild
from shared.views.agents import AgentView, NewAgentView, SecretView
from shared.views.pages import PAGE, Page, cut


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
    def work(edit: Edit) -> NewAgentView:
        agent, secret = add_agent(edit, caller, operated_guild(caller, guild_id), given)
        return NewAgentView.showing(agent, signing_secret=secret)

    return create(caller, guild_id, NewAgentView, work)


def add_agent(
    edit: Edit, caller: Caller, guild: Guild, given: NewAgent, *, job: bool = False
) -> tuple[Agent, str]:
    """Stage a new agent. Returns it and its signing secret."""
    agent_id = new_id("agt", guild.id)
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
    visible_guild(caller, guild_id)
    agents, cursor = cut(
        caller.rt.store.query(Agent, guild_id, after=cursor, limit=limit + 1), limit
    )
    shown = [agent for agent in agents if not agent.deleted and not agent.job]
    return Page[AgentView](items=agent_views(caller.rt, shown), next_cursor=cursor)


def get_agent(caller: Caller, agent_id: str) -> AgentView:
    return agent_views(caller.rt, [visible_agent(caller, agent_id)[1]])[0]


def update_agent(caller: Caller, agent_id: str, patch: AgentPatch) -> AgentView:
    def work(edit: Edit) -> Agent:
        return revise_agent(edit, caller, *operated_agent(caller, agent_id), patch)

    return agent_views(caller.rt, [change(caller, guild_of(agent_id), work)])[0]


def revise_agent(edit: Edit, caller: Caller, guild: Guild, old: Agent, patch: AgentPatch) -> Agent:
    """Stage an edit. If it changes nothing, nothing is written."""
    given = patch.given()
    agent = old.but(**given)
    if "runner" in given:
        credentials = Credentials.of(old, edit.rt.vault)
        runner = patch.runner.keeping_credentials(credentials.runner)
        agent = agent.but(runner=runner.masked())
        if runner.model_dump() != credentials.runner.model_dump():
            agent = agent.but(sealed=credentials.but(runner=runner).sealed(old.id, edit.rt.vault))
    agent = Saving(edit, caller, guild, agent, old, agent, frozenset(given)).vetted("agent")
    if not log_difference(
        edit, agent, agent.name, AgentView.showing(old), AgentView.showing(agent)
    ):
        if agent.sealed == old.sealed:
            return old
        edit.log(agent, "updated", f'Changed the credentials of "{agent.name}"')
    return edit.tx.put(agent.but(updated_at=edit.now))


def rotate_secret(caller: Caller, agent_id: str, rotation: Rotation) -> SecretView:
    def work(edit: Edit) -> SecretView:
        _, agent = operated_agent(caller, agent_id)
        old = Credentials.of(agent, edit.rt.vault)
        new = old.but(
            signing_secret=new_signing_secret(),
            previous_secret=old.signing_secret,
            previous_until=edit.now + timedelta(seconds=rotation.grace_seconds),
        )
        edit.tx.put(agent.but(sealed=new.sealed(agent.id, edit.rt.vault), updated_at=edit.now))
        edit.log(agent, "rotated", f'Rotated the signing secret of "{agent.name}"')
        return SecretView(signing_secret=new.signing_secret)

    return create(caller, guild_of(agent_id), SecretView, work)


def delete_agent(caller: Caller, agent_id: str) -> None:
    """Its routines go with it. Its runs stay for as long as any do."""

    def work(edit: Edit) -> AgentPurge:
        _, agent = operated_agent(caller, agent_id)
        edit.tx.put(agent.but(deleted=True))
        edit.log(agent, "deleted", f'Deleted "{agent.name}"')
        due = edit.now + CHORE_LEASE
        return edit.tx.put(AgentPurge(guild_id=agent.guild_id, id=agent.id, due=due, by=edit.actor))

    purge_agent(caller.rt, change(caller, guild_of(agent_id), work))


def agent_views(rt: Runtime, agents: Sequence[Agent]) -> list[AgentView]:
    locks = rt.store.load(Lock.key_of(agent.guild_id, agent.id) for agent in agents)
    now = rt.clock.now()
    return [
        AgentView.showing(agent, busy=bool(lock and lock.busy(now)))
        for agent in agents
        for lock in [locks.get(Lock, agent.guild_id, agent.id)]
    ]
