"""Lifecycles, and what their hooks have done."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Limit
from functions.api.requests import caller
from shared.operations import lifecycles
from shared.views.agents import SecretView
from shared.views.hooks import LifecycleView, NewLifecycleView, StateView, StepsView
from shared.views.pages import PAGE, Page

router = APIGatewayHttpRouter()
_STATE = "/api/agents/<agent_id>/schedules/<schedule_id>/hook-state"


@router.post("/api/guilds/<guild_id>/lifecycles", status_code=201, summary="Register hooks")
def create_lifecycle(guild_id: str, body: lifecycles.NewLifecycle) -> NewLifecycleView:
    return lifecycles.create_lifecycle(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/lifecycles", summary="List lifecycles")
def list_lifecycles(
    guild_id: str, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[LifecycleView]:
    return lifecycles.list_lifecycles(caller(), guild_id, cursor, limit)


@router.get("/api/lifecycles/<lifecycle_id>", summary="Read a lifecycle")
def get_lifecycle(lifecycle_id: str) -> LifecycleView:
    return lifecycles.get_lifecycle(caller(), lifecycle_id)


@router.patch("/api/lifecycles/<lifecycle_id>", summary="Change the addresses of hooks")
def update_lifecycle(lifecycle_id: str, body: lifecycles.HookUrls) -> LifecycleView:
    return lifecycles.update_lifecycle(caller(), lifecycle_id, body)


@router.post("/api/lifecycles/<lifecycle_id>/rotate-secret", summary="Replace the hooks' secret")
def rotate_lifecycle_secret(lifecycle_id: str) -> SecretView:
    return lifecycles.rotate_secret(caller(), lifecycle_id)


@router.delete("/api/lifecycles/<lifecycle_id>", status_code=204, summary="Delete a lifecycle")
def delete_lifecycle(lifecycle_id: str) -> None:
    lifecycles.delete_lifecycle(caller(), lifecycle_id)


@router.get("/api/runs/<run_id>/hooks", summary="See how far a run's hooks have come")
def get_hook_steps(run_id: str) -> StepsView:
    return lifecycles.get_steps(caller(), run_id)


@router.get(_STATE, summary="Read the state that a routine's hooks keep")
def get_hook_state(agent_id: str, schedule_id: str) -> StateView:
    return lifecycles.get_state(caller(), agent_id, schedule_id)


@router.delete(_STATE, status_code=204, summary="Clear the state that a routine's hooks keep")
def clear_hook_state(agent_id: str, schedule_id: str) -> None:
    lifecycles.clear_state(caller(), agent_id, schedule_id)
