"""Activity and attention items."""

from typing import Literal

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Filter, Limit
from functions.api.requests import caller
from shared.operations import notices
from shared.store.records.notices import Topic
from shared.views.notices import AttentionPage, NoticeView
from shared.views.pages import PAGE, Page

router = APIGatewayHttpRouter()


@router.get("/api/guilds/<guild_id>/activity", summary="List announcements, newest first")
def list_activity(
    guild_id: str,
    agent_id: Filter = None,
    schedule_id: Filter = None,
    topic: Topic | None = None,
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> Page[NoticeView]:
    about = notices.About(agent_id=agent_id, schedule_id=schedule_id, topic=topic)
    return notices.list_activity(caller(), guild_id, about, cursor, limit)


@router.get("/api/guilds/<guild_id>/attention", summary="List what needs a person, newest first")
def list_attention(
    guild_id: str,
    status: Literal["open", "resolved"] = "open",
    agent_id: Filter = None,
    schedule_id: Filter = None,
    topic: Topic | None = None,
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> AttentionPage:
    about = notices.About(agent_id=agent_id, schedule_id=schedule_id, topic=topic)
    return notices.list_attention(caller(), guild_id, about, status, cursor, limit)


@router.post("/api/guilds/<guild_id>/attention/resolve", summary="Resolve many attention items")
def resolve_attention_items(guild_id: str, body: notices.ItemSelection) -> list[NoticeView]:
    return notices.resolve_many(caller(), guild_id, body)


@router.get("/api/attention/<item_id>", summary="Read an attention item")
def get_attention(item_id: str) -> NoticeView:
    return notices.get_attention(caller(), item_id)


@router.post("/api/attention/<item_id>/resolve", summary="Resolve an attention item")
def resolve_attention(item_id: str) -> NoticeView:
    return notices.resolve_one(caller(), item_id)
