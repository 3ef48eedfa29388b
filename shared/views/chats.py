"""Chats and their messages as callers see them."""

from datetime import datetime

from shared.rules.model import Model
from shared.store.records.chats import Chat, ChatKind, Message, Speaker


class ChatView(Model):
    id: str
    guild_id: str
    name: str
    kind: ChatKind
    agent_ids: tuple[str, ...]
    made_by: str | None
    schedule_id: str | None
    messages: int
    pending_run_ids: tuple[str, ...]
    created_at: datetime
    updated_at: datetime


class MessageView(Model):
    id: str
    chat_id: str
    number: int
    speaker: Speaker
    author: str
    text: str
    truncated: bool
    person_id: str | None
    agent_id: str | None
    schedule_id: str | None
    routine: str | None
    run_ids: tuple[str, ...]
    created_at: datetime


def chat_view(chat: Chat) -> ChatView:
    return ChatView.showing(chat, kind="group" if chat.group else "direct")


def message_view(message: Message) -> MessageView:
    return MessageView.showing(message, id=message.message_id)
