"""Chats and their messages."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Filter, Limit
from functions.api.requests import caller
from shared.operations import chats, messages
from shared.views.chats import ChatView, MessageView
from shared.views.pages import PAGE, Page

router = APIGatewayHttpRouter()

After = Annotated[int | None, Query(ge=0, lt=10**9, description="The last number already seen.")]


@router.post("/api/guilds/<guild_id>/chats", status_code=201, summary="Start a chat")
def create_chat(guild_id: str, body: chats.NewChat) -> ChatView:
    return chats.create_chat(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/chats", summary="List chats, newest first")
def list_chats(
    guild_id: str,
    agent_id: Filter = None,
    schedule_id: Filter = None,
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> Page[ChatView]:
    return chats.list_chats(
        caller(),
        guild_id,
        agent_id=agent_id or None,
        schedule_id=schedule_id or None,
        cursor=cursor,
        limit=limit,
    )


@router.get("/api/chats/<chat_id>", summary="Read a chat")
def get_chat(chat_id: str) -> ChatView:
    return chats.get_chat(caller(), chat_id)


@router.patch("/api/chats/<chat_id>", summary="Rename a chat, or change a group's agents")
def update_chat(chat_id: str, body: chats.ChatPatch) -> ChatView:
    return chats.update_chat(caller(), chat_id, body)


@router.delete("/api/chats/<chat_id>", status_code=204, summary="Delete a chat")
def delete_chat(chat_id: str) -> None:
    chats.delete_chat(caller(), chat_id)


@router.post("/api/chats/<chat_id>/messages", status_code=202, summary="Write in a chat")
def send_message(chat_id: str, body: messages.NewMessage) -> MessageView:
    return messages.send_message(caller(), chat_id, body)


@router.get("/api/chats/<chat_id>/messages", summary="List a chat's messages, newest first")
def list_messages(
    chat_id: str, after: After = None, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[MessageView]:
    return messages.list_messages(caller(), chat_id, after=after, cursor=cursor, limit=limit)
