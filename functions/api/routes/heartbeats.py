"""An agent's heartbeat, and its overlaps with the agent's routines."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.requests import caller
from shared.operations import heartbeats, overlaps
from shared.operations.schedules import SchedulePatch
from shared.views.heartbeats import Heartbeat, Overlap

router = APIGatewayHttpRouter()


@router.put("/api/agents/<agent_id>/heartbeat", summary="Set, edit, pause or resume a heartbeat")
def set_heartbeat(agent_id: str, body: SchedulePatch) -> Heartbeat:
    return heartbeats.set_heartbeat(caller(), agent_id, body)


@router.get("/api/agents/<agent_id>/heartbeat", summary="Read a heartbeat")
def get_heartbeat(agent_id: str) -> Heartbeat:
    return heartbeats.get_heartbeat(caller(), agent_id)


@router.delete("/api/agents/<agent_id>/heartbeat", status_code=204, summary="Delete a heartbeat")
def delete_heartbeat(agent_id: str) -> None:
    heartbeats.delete_heartbeat(caller(), agent_id)


@router.get("/api/agents/<agent_id>/overlaps", summary="List routines that overlap the heartbeat")
def list_overlaps(agent_id: str) -> list[Overlap]:
    return overlaps.list_overlaps(caller(), agent_id)


@router.post(
    "/api/agents/<agent_id>/overlaps/<schedule_id>/dismiss",
    status_code=204,
    summary="Dismiss an overlap for 30 days",
)
def dismiss_overlap(agent_id: str, schedule_id: str) -> None:
    overlaps.dismiss_overlap(caller(), agent_id, schedule_id)
