"""Which routines can never run, and their repair."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.requests import caller
from shared.operations import health
from shared.views.health import GuildHealth, Repaired, RepairPreview

router = APIGatewayHttpRouter()


@router.get("/api/guilds/<guild_id>/health", summary="Count the routines that cannot run")
def guild_health(guild_id: str) -> GuildHealth:
    return health.guild_health(caller(), guild_id)


@router.post("/api/guilds/<guild_id>/health/check", summary="Check every routine's health now")
def check_health(guild_id: str) -> GuildHealth:
    return health.check_health(caller(), guild_id)


@router.get("/api/guilds/<guild_id>/repairs", summary="Preview the repair of one routine, or all")
def preview_repairs(guild_id: str, schedule_id: str | None = None) -> RepairPreview:
    return health.preview_repairs(caller(), guild_id, schedule_id)


@router.post("/api/guilds/<guild_id>/repairs", summary="Apply previewed repairs")
def apply_repairs(guild_id: str, body: health.Repairs) -> Repaired:
    return health.apply_repairs(caller(), guild_id, body)
