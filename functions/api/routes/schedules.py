"""Routines, which HTTP calls schedules."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.requests import caller
from shared.operations import previews, schedules
from shared.views.schedules import GuildSchedule, Schedule

router = APIGatewayHttpRouter()


@router.post("/api/agents/<agent_id>/schedules", status_code=201, summary="Add a routine")
def create_schedule(agent_id: str, body: schedules.NewSchedule) -> Schedule:
    return schedules.create_schedule(caller(), agent_id, body)


@router.get("/api/agents/<agent_id>/schedules", summary="List an agent's routines")
def list_agent_schedules(agent_id: str) -> list[Schedule]:
    return schedules.list_agent_schedules(caller(), agent_id)


@router.get("/api/agents/<agent_id>/schedules/<schedule_id>", summary="Read a routine")
def get_schedule(agent_id: str, schedule_id: str) -> Schedule:
    return schedules.get_schedule(caller(), agent_id, schedule_id)


@router.patch(
    "/api/agents/<agent_id>/schedules/<schedule_id>", summary="Edit, pause or resume a routine"
)
def update_schedule(agent_id: str, schedule_id: str, body: schedules.SchedulePatch) -> Schedule:
    return schedules.update_schedule(caller(), agent_id, schedule_id, body)


@router.delete(
    "/api/agents/<agent_id>/schedules/<schedule_id>", status_code=204, summary="Delete a routine"
)
def delete_schedule(agent_id: str, schedule_id: str) -> None:
    schedules.delete_schedule(caller(), agent_id, schedule_id)


@router.post("/api/agents/<agent_id>/schedules/<schedule_id>/skip", summary="Skip the next slot")
def skip_next(agent_id: str, schedule_id: str) -> Schedule:
    return schedules.skip_next(caller(), schedule_id, agent_id)


@router.delete("/api/agents/<agent_id>/schedules/<schedule_id>/skip", summary="Take back a skip")
def cancel_skip(agent_id: str, schedule_id: str) -> Schedule:
    return schedules.cancel_skip(caller(), schedule_id, agent_id)


@router.get("/api/guilds/<guild_id>/schedules", summary="List a guild's routines")
def list_guild_schedules(guild_id: str) -> list[GuildSchedule]:
    return schedules.list_guild_schedules(caller(), guild_id)


@router.post("/api/timings/preview", summary="See what a timing means")
def preview(body: previews.Question) -> previews.Preview:
    return previews.preview(caller(), body)
