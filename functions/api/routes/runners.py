"""Workers, transcripts, permissions and approvals."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Limit
from functions.api.requests import caller
from shared.operations import approvals, transcripts, workers
from shared.store.records.transcripts import Said
from shared.views.agents import ApprovalView, Fetched, LeaseView, PermissionsView
from shared.views.pages import PAGE, Page
from shared.views.runs import RunView

router = APIGatewayHttpRouter()
_PERMISSIONS = "/api/agents/<agent_id>/schedules/<schedule_id>/permissions"


@router.post("/api/agents/<agent_id>/wake-ups", summary="Fetch a pull agent's next wake-up")
def fetch_wake_up(agent_id: str) -> Fetched:
    return workers.fetch_wake_up(caller(), agent_id)


@router.put("/api/runs/<run_id>/lease", summary="Renew a worker's lease on a run")
def renew_lease(run_id: str) -> LeaseView:
    return workers.renew_lease(caller(), run_id)


@router.post("/api/runs/<run_id>/exit", summary="Report how a worker's command ended")
def report_exit(run_id: str, body: workers.Exit) -> RunView:
    return workers.report_exit(caller(), run_id, body)


@router.get("/api/runs/<run_id>/transcript", summary="Read a model run's transcript")
def get_transcript(run_id: str, cursor: Cursor = None, limit: Limit = PAGE) -> Page[Said]:
    return transcripts.get_transcript(caller(), run_id, cursor, limit)


@router.post("/api/runs/<run_id>/resume", status_code=202, summary="Resume a finished run")
def resume_run(run_id: str, body: transcripts.Resume) -> RunView:
    return transcripts.resume_run(caller(), run_id, body)


@router.get("/api/runs/<run_id>/approval", summary="Read what a run last asked approval for")
def get_approval(run_id: str) -> ApprovalView:
    return approvals.get_approval(caller(), run_id)


@router.post("/api/runs/<run_id>/approve", summary="Approve what a run is waiting for")
def approve(run_id: str, body: approvals.Verdict) -> ApprovalView:
    return approvals.decide(caller(), run_id, body, approved=True)


@router.post("/api/runs/<run_id>/deny", summary="Deny what a run is waiting for")
def deny(run_id: str, body: approvals.Verdict) -> ApprovalView:
    return approvals.decide(caller(), run_id, body, approved=False)


@router.get(_PERMISSIONS, summary="Read a routine's permissions")
def get_permissions(agent_id: str, schedule_id: str) -> PermissionsView:
    return approvals.get_permissions(caller(), agent_id, schedule_id)


@router.post(f"{_PERMISSIONS}/confirm", summary="Resolve a routine's permissions afresh")
def confirm_permissions(agent_id: str, schedule_id: str) -> PermissionsView:
    return approvals.confirm_permissions(caller(), agent_id, schedule_id)
