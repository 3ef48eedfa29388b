"""Runs."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Filter, Limit
from functions.api.requests import caller
from shared.operations import manual, runs
from shared.rules.runs import Status
from shared.views.pages import PAGE, Page
from shared.views.runs import RunView

router = APIGatewayHttpRouter()


@router.get("/api/guilds/<guild_id>/runs", summary="List runs, newest first")
def list_runs(
    guild_id: str,
    agent_id: Filter = None,
    schedule_id: Filter = None,
    status: Status | None = None,
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> Page[RunView]:
    return runs.list_runs(
        caller(),
        guild_id,
        agent_id=agent_id or None,
        schedule_id=schedule_id or None,
        status=status,
        cursor=cursor,
        limit=limit,
    )


@router.get("/api/runs/<run_id>", summary="Read a run")
def get_run(run_id: str) -> RunView:
    return runs.get_run(caller(), run_id)


@router.post("/api/runs/<run_id>/result", summary="Report a run's result, with its callback token")
def report_result(run_id: str, body: runs.Report) -> RunView:
    return runs.report_result(caller(), run_id, body)


@router.post("/api/runs/<run_id>/cancel", summary="Cancel a run")
def cancel_run(run_id: str) -> RunView:
    return manual.cancel_run(caller(), run_id)


@router.post("/api/agents/<agent_id>/test", status_code=202, summary="Send a test wake-up")
def send_test(agent_id: str, body: manual.Trial) -> RunView:
    return manual.send_test(caller(), agent_id, body)
