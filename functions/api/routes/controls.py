"""The controls of one routine, of many, and the breaker."""

from http import HTTPStatus

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.requests import caller
from shared.operations import breaker, controls, manual
from shared.rules.model import Model
from shared.views.batches import BatchResult, BatchView, BreakerPreview
from shared.views.controls import Panel
from shared.views.runs import RunView
from shared.views.schedules import Schedule

router = APIGatewayHttpRouter()

_SCHEDULE = "/api/agents/<agent_id>/schedules/<schedule_id>"
_JSON = "application/json"


class Nothing(Model):
    """An empty body, so that a field sent in hope is refused and not ignored."""


@router.get(f"{_SCHEDULE}/controls", summary="See a routine's controls and the options in force")
def get_panel(agent_id: str, schedule_id: str) -> Panel:
    return controls.get_panel(caller(), agent_id, schedule_id)


@router.post(f"{_SCHEDULE}/run", status_code=202, summary="Run a routine now")
def run_now(agent_id: str, schedule_id: str, body: Nothing) -> RunView:
    return manual.run_now(caller(), agent_id, schedule_id)


@router.post(f"{_SCHEDULE}/duplicate", status_code=201, summary="Make a paused copy of a routine")
def duplicate(agent_id: str, schedule_id: str, body: Nothing) -> Schedule:
    return controls.duplicate(caller(), agent_id, schedule_id)


@router.post(f"{_SCHEDULE}/reassign", summary="Move a routine to another agent")
def reassign(agent_id: str, schedule_id: str, body: controls.Reassignment) -> Schedule:
    return controls.reassign(caller(), agent_id, schedule_id, body)


@router.post("/api/guilds/<guild_id>/schedules/pause", summary="Pause many routines")
def pause_many(guild_id: str, body: controls.PauseSelection) -> BatchResult:
    return controls.pause_many(caller(), guild_id, body)


@router.post("/api/guilds/<guild_id>/schedules/resume", summary="Resume many routines")
def resume_many(guild_id: str, body: controls.Selection) -> BatchResult:
    return controls.resume_many(caller(), guild_id, body)


@router.post(
    "/api/guilds/<guild_id>/breaker",
    status_code=201,
    summary="Pause all of an agent's routines or the guild's. A dry run answers 200",
)
def trip_breaker(guild_id: str, body: breaker.Breaker) -> Response[BatchView | BreakerPreview]:
    if body.dry_run:
        return Response(HTTPStatus.OK, _JSON, breaker.preview_breaker(caller(), guild_id, body))
    return Response(HTTPStatus.CREATED, _JSON, breaker.trip_breaker(caller(), guild_id, body))
