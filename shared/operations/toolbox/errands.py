"""Whom an agent is working for when it calls a tool, and with what rights."""

from dataclasses import dataclass, replace

from pydantic import JsonValue

from shared.operations.access import local_zone
from shared.operations.callers import AgentIds, Caller, in_both
from shared.rules.errors import Conflict
from shared.rules.runs import Status, Trigger
from shared.runtime import Runtime
from shared.store.records.agents import Agent
from shared.store.records.changes import Actor
from shared.store.records.chats import Asking, Chat, Message
from shared.store.records.guilds import Guild, Person
from shared.store.records.routines import Definition
from shared.store.records.runs import Run


@dataclass(frozen=True)
class Errand:
    caller: Caller
    """The person, with no more than their rights. Its actor names the agent, run and call."""
    guild: Guild
    agent: Agent
    run: Run | None = None
    definition: Definition | None = None
    """Of the routine that started the run."""
    chat: Chat | None = None
    """Where the person is talking."""
    reply_to: JsonValue = None
    guest: bool = False
    """They are a host's user and not one of the guild's people, so they reach only their own."""

    @property
    def timezone(self) -> str | None:
        return local_zone(self.caller, self.agent, self.guild)

    @property
    def chat_id(self) -> str | None:
        return self.chat.id if self.chat else None

    @property
    def unattended(self) -> bool:
        return self.run is not None and not answers_a_person(self.run)

    def acting(self, **fields: object) -> "Errand":
        """With these fields of the actor changed."""
        return replace(self, caller=replace(self.caller, actor=self.caller.actor.but(**fields)))

    def within(self, rights: Caller) -> "Errand":
        """With only the rights that `rights` has too."""
        caller = replace(
            self.caller,
            role="viewer" if rights.role == "viewer" else self.caller.role,
            agent_ids=in_both(self.caller.agent_ids, rights.agent_ids),
        )
        return replace(self, caller=caller)


def answers_a_person(run: Run) -> bool:
    """Not if a routine started it, even by Run now: a routine must never make routines."""
    return run.trigger in (Trigger.CHAT, Trigger.RESUME) and not run.definition_id


def errand_of_run(rt: Runtime, run_id: str, guild_id: str) -> Errand:
    """As things stand now. A run that does not hold its agent is refused: its token outlives it."""
    run = rt.store.get(Run, guild_id, run_id)
    if not run or run.status not in (Status.STARTING, Status.RUNNING):
        raise _over()
    named = (
        *((Guild, guild_id), (Agent, run.agent_id), (Person, run.person_id)),
        *((Asking, run_id), (Chat, run.chat_id), (Definition, run.definition_id)),
    )
    loaded = rt.store.load(kind.key_of(guild_id, name) for kind, name in named if name)
    guild, agent = loaded.get(Guild, guild_id, guild_id), loaded.get(Agent, guild_id, run.agent_id)
    if not guild or guild.deleted or not agent or agent.deleted:
        raise _over()
    asking = loaded.get(Asking, guild_id, run_id)
    limits = asking.agent_ids if asking else (agent.id,)
    caller = working_for(rt, agent, loaded.get(Person, guild_id, run.person_id), limits)
    definition = loaded.get(Definition, guild_id, run.definition_id)
    errand = Errand(caller, guild, agent, run, definition, loaded.get(Chat, guild_id, run.chat_id))
    return errand.acting(run_id=run.id, message_id=run.chat_id and Message.posted_by(run))


def working_for(
    rt: Runtime, agent: Agent, person: Person | None, limits: AgentIds = None
) -> Caller:
    """With no person it is the admin, who through an agent is an operator of this guild alone."""
    actor = Actor(
        kind="agent",
        name=person.name if person else "Admin",
        person_id=person.id if person else None,
        agent_id=agent.id,
    )
    may_write = not person or (person.role != "viewer" and not person.left_at)
    return Caller(
        rt,
        "operator" if may_write else "viewer",
        actor,
        agent.guild_id,
        person,
        agent_ids=in_both(limits, person.agent_ids if person else None),
    )


def _over() -> Conflict:
    return Conflict("This run is not running, so it can call no tools.", code="not-running")
