"""Runs by state."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor
from functions.api.requests import caller
from shared.operations import boards
from shared.views.boards import Asked, Board
from shared.views.pages import Page

router = APIGatewayHttpRouter()


@router.get("/api/guilds/<guild_id>/board", summary="List runs by state")
def get_board(guild_id: str, agent_id: str | None = None) -> Board:
    return boards.get_board(caller(), guild_id, agent_id or None)


@router.get("/api/guilds/<guild_id>/approvals", summary="List the runs that wait for approval")
def list_approvals(guild_id: str, cursor: Cursor = None) -> Page[Asked]:
    return boards.list_approvals(caller(), guild_id, cursor)
