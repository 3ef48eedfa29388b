"""Guilds."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Limit
from functions.api.requests import caller
from shared.operations import guilds
from shared.views.guilds import GuildView
from shared.views.pages import PAGE, Page

router = APIGatewayHttpRouter()


@router.post("/api/guilds", status_code=201, summary="Make a guild")
def create_guild(body: guilds.NewGuild) -> GuildView:
    return guilds.create_guild(caller(), body)


@router.get("/api/guilds", summary="List the guilds that the token can see")
def list_guilds(cursor: Cursor = None, limit: Limit = PAGE) -> Page[GuildView]:
    return guilds.list_guilds(caller(), cursor, limit)


@router.get("/api/guilds/<guild_id>", summary="Read a guild")
def get_guild(guild_id: str) -> GuildView:
    return guilds.get_guild(caller(), guild_id)


@router.put("/api/guilds/<guild_id>", summary="Change a guild's settings, or switch its routines")
def update_guild(guild_id: str, body: guilds.GuildPatch) -> GuildView:
    return guilds.update_guild(caller(), guild_id, body)


@router.delete("/api/guilds/<guild_id>", status_code=204, summary="Delete a guild and all it holds")
def delete_guild(guild_id: str) -> None:
    guilds.delete_guild(caller(), guild_id)
