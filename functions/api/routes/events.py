"""Events, and the connections that they come from."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Filter, Limit
from functions.api.requests import caller
from shared.operations import connections, events
from shared.rules.events import Event, Why
from shared.views.events import ArrivalView, ConnectionView, NewConnectionView, Started, Tried
from shared.views.pages import PAGE, Page

router = APIGatewayHttpRouter()


@router.post("/api/guilds/<guild_id>/events", status_code=202, summary="Send an event")
def send_event(guild_id: str, body: Event) -> Started:
    return events.send_event(caller(), guild_id, body)


@router.post("/api/guilds/<guild_id>/events/try", summary="See what a sample event would start")
def try_event(guild_id: str, body: events.EventTrial) -> Tried:
    return events.try_event(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/events", summary="List events, newest first")
def list_events(
    guild_id: str,
    schedule_id: Filter = None,
    reason: Why | None = None,
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> Page[ArrivalView]:
    return events.list_events(
        caller(),
        guild_id,
        schedule_id=schedule_id or None,
        reason=reason,
        cursor=cursor or None,
        limit=limit,
    )


@router.post("/api/guilds/<guild_id>/connections", status_code=201, summary="Add a connection")
def create_connection(guild_id: str, body: connections.NewConnection) -> NewConnectionView:
    return connections.create_connection(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/connections", summary="List connections")
def list_connections(
    guild_id: str, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[ConnectionView]:
    return connections.list_connections(caller(), guild_id, cursor, limit)


@router.get("/api/connections/<connection_id>", summary="Read a connection")
def get_connection(connection_id: str) -> ConnectionView:
    return connections.get_connection(caller(), connection_id)


@router.post(
    "/api/connections/<connection_id>/rotate-secret", summary="Replace a connection's secret"
)
def rotate_connection_secret(
    connection_id: str, body: connections.ConnectionSecret
) -> NewConnectionView:
    return connections.rotate_secret(caller(), connection_id, body)


@router.delete("/api/connections/<connection_id>", status_code=204, summary="Delete a connection")
def delete_connection(connection_id: str) -> None:
    connections.delete_connection(caller(), connection_id)
