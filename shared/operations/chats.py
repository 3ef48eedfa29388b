"""Chats: making, reading, changing and deleting them."""

from typing import Annotated

from pydantic import AfterValidator, Field

from shared.engine.edits import Edit
from shared.engine.health import recheck
from shared.operations.access import found, own_guild, require_operator, visible_guild
from shared.operations.callers import Caller
from shared.operations.editing import change, create, log_difference
from shared.operations.listing import newest_first
from shared.rules.english import listed
from shared.rules.errors import Forbidden, Invalid
from shared.rules.ids import guild_of, timed_id
from shared.rules.model import Id, Model, Name, omitted
from shared.store.records.agents import Agent
from shared.store.records.chats import Chat, ChatKind, ChatPurge
from shared.views.chats import ChatView, chat_view
from shared.views.pages import PAGE, Page

MOST_AGENTS = 10
_MOST_EXAMINED = 1000

Members = Annotated[
    tuple[Id, ...],
    Field(min_length=1, max_length=MOST_AGENTS),
    AfterValidator(lambda ids: tuple(dict.fromkeys(ids))),
]


class NewChat(Model):
    agent_ids: Members
    name: Name | None = None
    kind: ChatKind | None = None
    """Direct with one agent and a group with more, unless given."""


class ChatPatch(Model):
    name: Name = omitted()
    agent_ids: Members = omitted()


def create_chat(caller: Caller, guild_id: str, given: NewChat) -> ChatView:
    def work(edit: Edit) -> ChatView:
        visible_guild(caller, guild_id)
        agents = _joining(edit, caller, given.agent_ids)
        if given.kind == "direct" and len(agents) > 1:
            raise Invalid("kind: A direct chat has one agent. Make it a group.", field="kind")
        chat = Chat(
            guild_id=guild_id,
            id=timed_id("cht", guild_id, edit.now),
            name=given.name or listed([agent.name for agent in agents])[:200],
            group=given.kind == "group" or len(agents) > 1,
            agent_ids=given.agent_ids,
            created_at=edit.now,
            updated_at=edit.now,
            made_by=caller.actor.person_id,
        )
        edit.log(chat, "created", f'Started the chat "{chat.name}"')
        return chat_view(edit.tx.put(chat))

    return create(caller, guild_id, ChatView, work)


def list_chats(
    caller: Caller,
    guild_id: str,
    *,
    agent_id: str | None = None,
    schedule_id: str | None = None,
    cursor: str | None = None,
    limit: int = PAGE,
) -> Page[ChatView]:
    """Newest first. An agent's token sees that agent's. With a filter a page may be short."""
    (own_guild if caller.agent_id else visible_guild)(caller, guild_id)
    members = {each for each in (agent_id, caller.agent_id) if each}

    def wanted(chat: Chat) -> bool:
        return members.issubset(chat.agent_ids) and schedule_id in (None, chat.schedule_id)

    among = _MOST_EXAMINED if members or schedule_id else None
    chats, cursor = newest_first(
        caller.rt.store, Chat, guild_id, cursor, limit, where=wanted, among=among
    )
    return Page[ChatView](items=[chat_view(chat) for chat in chats], next_cursor=cursor)


def get_chat(caller: Caller, chat_id: str) -> ChatView:
    return chat_view(visible_chat(caller, chat_id))


def update_chat(caller: Caller, chat_id: str, patch: ChatPatch) -> ChatView:
    def work(edit: Edit) -> Chat:
        old = _operated_chat(caller, chat_id)
        chat = old.but(**patch.given())
        if chat.agent_ids != old.agent_ids and not old.group:
            detail = "agent_ids: A direct chat keeps its agent. Start a group chat."
            raise Invalid(detail, field="agent_ids")
        _joining(edit, caller, tuple(set(chat.agent_ids) - set(old.agent_ids)))
        changed = log_difference(edit, chat, chat.name, chat_view(old), chat_view(chat))
        return edit.tx.put(chat) if changed else old

    return chat_view(change(caller, guild_of(chat_id), work))


def delete_chat(caller: Caller, chat_id: str) -> None:
    """Its messages can no longer be read, and are deleted as due work. Its runs stay."""

    def work(edit: Edit) -> None:
        chat = _operated_chat(caller, chat_id)
        edit.tx.delete(chat)
        edit.tx.overwrite(
            ChatPurge(guild_id=chat.guild_id, id=chat.id, due=edit.now, deleted_at=edit.now)
        )
        recheck(edit)
        edit.log(chat, "deleted", f'Deleted the chat "{chat.name}"')

    change(caller, guild_of(chat_id), work)


def visible_chat(caller: Caller, chat_id: str) -> Chat:
    _, chat = found(caller, Chat, chat_id, "chat")
    if caller.role == "agent" and caller.agent_id not in chat.agent_ids:
        raise Forbidden("An agent's token reads only the chats that the agent is in.")
    return chat


def _operated_chat(caller: Caller, chat_id: str) -> Chat:
    chat = visible_chat(caller, chat_id)
    for agent_id in chat.agent_ids:
        require_operator(caller, agent_id)
    return chat


def _joining(edit: Edit, caller: Caller, agent_ids: tuple[str, ...]) -> list[Agent]:
    agents = edit.rt.store.get_many(Agent, edit.guild_id, agent_ids)
    for agent_id in agent_ids:
        if not (agent := agents.get(agent_id)) or agent.deleted or agent.job:
            detail = "agent_ids: This guild has no such agent. Check the id."
            raise Invalid(detail, field="agent_ids")
        require_operator(caller, agent_id)
    return [agents[agent_id] for agent_id in agent_ids]
