"""Jobs: routines with no agent."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Filter, Limit
from functions.api.requests import caller
from shared.operations import controls, jobs, manual, schedules
from shared.operations.agents import Rotation
from shared.views.agents import SecretView
from shared.views.controls import Panel
from shared.views.jobs import Job, NewJobView
from shared.views.pages import PAGE, Page
from shared.views.runs import RunView
from shared.views.schedules import Schedule

router = APIGatewayHttpRouter()


@router.post("/api/guilds/<guild_id>/jobs", status_code=201, summary="Register a job")
def create_job(guild_id: str, body: jobs.NewJob) -> NewJobView:
    return jobs.create_job(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/jobs", summary="List jobs")
def list_jobs(
    guild_id: str, source: Filter = None, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Job]:
    return jobs.list_jobs(caller(), guild_id, source or None, cursor, limit)


@router.get("/api/jobs/<job_id>", summary="Read a job")
def get_job(job_id: str) -> Job:
    return jobs.get_job(caller(), job_id)


@router.patch("/api/jobs/<job_id>", summary="Edit, pause or resume a job")
def update_job(job_id: str, body: jobs.JobPatch) -> Job:
    return jobs.update_job(caller(), job_id, body)


@router.delete("/api/jobs/<job_id>", status_code=204, summary="Delete a job")
def delete_job(job_id: str) -> None:
    jobs.delete_job(caller(), job_id)


@router.get("/api/jobs/<job_id>/controls", summary="See a job's controls and the options in force")
def get_job_panel(job_id: str) -> Panel:
    return controls.get_panel(caller(), None, jobs.get_job(caller(), job_id).id)


@router.post("/api/jobs/<job_id>/run", status_code=202, summary="Run a job now")
def run_job(job_id: str) -> RunView:
    return manual.run_now(caller(), None, jobs.get_job(caller(), job_id).id)


@router.post("/api/jobs/<job_id>/skip", summary="Skip a job's next slot")
def skip_next_of_job(job_id: str) -> Schedule:
    return schedules.skip_next(caller(), jobs.editable_job_id(caller(), job_id))


@router.delete("/api/jobs/<job_id>/skip", summary="Take back a job's skip")
def cancel_skip_of_job(job_id: str) -> Schedule:
    return schedules.cancel_skip(caller(), jobs.editable_job_id(caller(), job_id))


@router.post("/api/jobs/<job_id>/end", summary="End a job for good")
def end_job(job_id: str) -> Job:
    return jobs.end_job(caller(), job_id)


@router.post("/api/jobs/<job_id>/rotate-secret", summary="Replace a job's signing secret")
def rotate_job_secret(job_id: str, body: Rotation) -> SecretView:
    return jobs.rotate_job_secret(caller(), job_id, body)
