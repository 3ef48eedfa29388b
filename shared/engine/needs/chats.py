"""A routine that posts in a chat does not run without it."""

from collections.abc import Iterator

from shared.engine.needs import Need
from shared.store.records.agents import Agent
from shared.store.records.chats import Chat
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition


def needs(guild: Guild, agent: Agent, definition: Definition) -> Iterator[Need]:
    if definition.chat_id:
        detail = "Its chat has been deleted. Give it another chat_id, or set post to new."
        yield Need(detail, Chat, definition.chat_id)
