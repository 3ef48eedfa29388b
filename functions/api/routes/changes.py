"""The change log, and the stream of it."""

import json
from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Header
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Limit
from functions.api.requests import caller
from shared.operations import changes
from shared.store.records.changes import Change
from shared.views.changes import ChangeView
from shared.views.pages import PAGE, Page

router = APIGatewayHttpRouter()

_RECONNECT_MS = 2000
_EVENTS = "text/event-stream"


@router.get("/api/guilds/<guild_id>/changes", summary="List changes, newest first")
def list_changes(guild_id: str, cursor: Cursor = None, limit: Limit = PAGE) -> Page[ChangeView]:
    return changes.list_changes(caller(), guild_id, cursor, limit)


@router.get(
    "/api/guilds/<guild_id>/stream",
    summary="Follow changes as server-sent events, in finite replies",
    responses={
        200: {"description": "Events", "content": {_EVENTS: {"schema": {"type": "string"}}}}
    },
)
def stream(
    guild_id: str, last_event_id: Annotated[int | None, Header(ge=0, lt=10**12)] = None
) -> Response[str]:
    news, reached = changes.changes_after(caller(), guild_id, last_event_id)
    events = "".join(map(_event, news)) or f"id: {reached}\n\n"
    return Response(200, _EVENTS, f"retry: {_RECONNECT_MS}\n{events}")


def _event(change: Change) -> str:
    is_routine = change.target_kind == "routine"
    name = "agent.routines.changed" if is_routine else f"{change.target_kind}.changed"
    data = {
        "agent_id": change.agent_id,
        "schedule_id" if is_routine else "id": change.target_id,
        "action": change.action,
    }
    return f"id: {int(change.id)}\nevent: {name}\ndata: {json.dumps(data)}\n\n"
