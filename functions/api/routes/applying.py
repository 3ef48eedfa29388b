"""Applying a manifest, and the checklist that a recipe leaves."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.requests import caller
from shared.operations import applying, checklists, uploads
from shared.views.applying import Applied, Checklist

router = APIGatewayHttpRouter()


@router.post("/api/guilds/<guild_id>/apply", summary="Bring a guild in line with a manifest")
def apply_manifest(guild_id: str, body: applying.Apply) -> Applied:
    return applying.apply_manifest(caller(), guild_id, body)


@router.post(
    "/api/guilds/<guild_id>/uploads", status_code=201, summary="Send a part of a large document"
)
def upload(guild_id: str, body: uploads.Part) -> uploads.Uploaded:
    return uploads.upload(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/checklist", summary="List the routines a recipe left paused")
def get_checklist(guild_id: str) -> Checklist:
    return checklists.get_checklist(caller(), guild_id)


@router.post("/api/guilds/<guild_id>/checklist/dismiss", summary="Take routines off the checklist")
def dismiss_from_checklist(guild_id: str, body: checklists.Dismissal) -> Checklist:
    return checklists.dismiss(caller(), guild_id, body)
