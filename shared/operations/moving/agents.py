"""Importing agents, with their Memory, their texts and the chats that they post in."""

from typing import Any, TypeVar

from pydantic import TypeAdapter

from shared.engine.edits import Edit
from shared.engine.health import recheck
from shared.operations.agents import NewAgent, add_agent
from shared.operations.callers import Caller
from shared.operations.memories import NewMemory, write_memory
from shared.rules.errors import Conflict, Invalid
from shared.rules.exports import SavedAgent, SavedChat, SavedText
from shared.rules.masking import still_masked
from shared.rules.runners import MASK, Runner
from shared.store.record import Record
from shared.store.records.agents import Agent
from shared.store.records.chats import Chat
from shared.store.records.guilds import Guild
from shared.store.records.memories import Memory
from shared.store.records.texts import AgentText
from shared.views.moving import Arrival, Secret

R = TypeVar("R", bound=Record)


def stage_agent(edit: Edit, caller: Caller, guild: Guild, saved: SavedAgent) -> Arrival:
    """One that is already here gains only a Memory, and only if it has never had one."""
    arrival = Arrival(section="agents", name=saved.name, outcome="existing", id=saved.id)
    memory = NewMemory.parse({"text": saved.memory or ""}).text
    if not (agent := present(edit, Agent, saved.id)):
        # Giving the tools keeps its MCP servers, whose credentials stayed behind, from being asked.
        given = NewAgent.showing(saved, default_channel=None, tools=saved.tools)
        agent, secrets = add_without_secrets(edit, caller, guild, saved.id, given)
        agent = edit.tx.put(agent.but(default_channel=saved.default_channel))
        arrival = arrival.but(outcome="created", secrets=secrets)
    elif agent.deleted or agent.job:
        raise Conflict("An agent with this id is being deleted. Import again in a minute.")
    if memory and not present(edit, Memory, agent.id):
        write_memory(edit, agent, memory)
    return arrival


def add_without_secrets(
    edit: Edit, caller: Caller, guild: Guild, agent_id: str, given: NewAgent, *, job: bool = False
) -> tuple[Agent, tuple[Secret, ...]]:
    """Stage an agent whose runner has masks, and list the secrets that it lacks or has anew."""
    lost: list[Secret] = []
    bare = _unmasked(given.runner.model_dump(mode="json", exclude_defaults=True), "", lost)
    runner: Runner = TypeAdapter(Runner).validate_python(bare) if lost else given.runner
    agent, secret = add_agent(
        edit, caller, guild, given.but(runner=runner), job=job, agent_id=agent_id
    )
    # These come first, since a new address clears the credentials that were given for the old.
    lost[:0] = [Secret(what=f"key in {name}") for name in still_masked(runner)]
    if runner.kind == "webhook":
        lost.append(Secret(what="signing secret", value=secret))
    if agent.pulls:
        lost.append(Secret(what="worker's token"))
    return agent, tuple(lost)


def stage_text(edit: Edit, caller: Caller, guild: Guild, saved: SavedText) -> Arrival:
    agent = owner(edit, saved.agent_id)
    arrival = Arrival(section="texts", name=saved.name, outcome="existing")
    text_id = AgentText.id_for(agent.id, saved.sort, saved.name)
    if present(edit, AgentText, text_id):
        return arrival
    edit.tx.put(AgentText.showing(saved, guild_id=guild.id, id=text_id))
    edit.log(agent, "updated", f'Imported the {saved.sort} "{saved.name}" of "{agent.name}"')
    return arrival.but(outcome="created")


def stage_chat(edit: Edit, caller: Caller, guild: Guild, saved: SavedChat) -> Arrival:
    arrival = Arrival(section="chats", name=saved.name, outcome="existing", id=saved.id)
    if present(edit, Chat, saved.id):
        return arrival
    agents = edit.rt.store.get_many(Agent, guild.id, saved.agent_ids)
    members = tuple(each for each in saved.agent_ids if each in agents and not agents[each].job)
    if not members:
        raise Invalid("None of its agents is here. Import again once one is.")
    chat = Chat.showing(
        saved,
        guild_id=guild.id,
        agent_ids=members,
        created_at=edit.now,
        updated_at=edit.now,
        made_by=caller.actor.person_id,
    )
    edit.log(edit.tx.put(chat), "created", f'Imported the chat "{chat.name}"')
    recheck(edit)
    return arrival.but(outcome="created")


def owner(edit: Edit, agent_id: str | None) -> Agent:
    agent = present(edit, Agent, agent_id) if agent_id else None
    if not agent or agent.deleted or agent.job:
        raise Invalid("Its agent is not here. Import again once it is.")
    return agent


def present(edit: Edit, kind: type[R], record_id: str) -> R | None:
    """As it is stored, or as this edit has staged it."""
    key = kind.key_of(edit.guild_id, record_id)
    staged = edit.tx.records.get(key)
    return staged if isinstance(staged, kind) else edit.rt.store.at(kind, key)


def _unmasked(runner: dict[str, Any], server: str, lost: list[Secret]) -> dict[str, Any]:
    headers = runner.get("headers", {})
    masked = [name for name, value in headers.items() if value == MASK]
    lost += [Secret(what=f"header {name}{server}") for name in masked]
    for name in masked:
        del headers[name]
    if runner.get("api_key") == MASK:
        lost.append(Secret(what="API key"))
        del runner["api_key"]
    for name, inner in runner.get("mcp_servers", {}).items():
        _unmasked(inner, f" of the MCP server {name}", lost)
    return runner
