"""Exporting and importing."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor
from functions.api.requests import caller
from shared.operations.moving import exporting, importing
from shared.rules.exports import Section
from shared.views.moving import Imported
from shared.views.pages import Page

router = APIGatewayHttpRouter()


@router.get("/api/guilds/<guild_id>/export/<section>", summary="Export one section of a guild")
def export_section(guild_id: str, section: Section, cursor: Cursor = None) -> Page[exporting.Saved]:
    return exporting.export_section(caller(), guild_id, section, cursor)


@router.post("/api/guilds/<guild_id>/import", summary="Add what an export holds, paused")
def import_contents(guild_id: str, body: importing.Import) -> Imported:
    return importing.import_contents(caller(), guild_id, body)
