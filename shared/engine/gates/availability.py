"""A run does not start on an archived agent, or while an earlier one awaits approval."""

from datetime import datetime

from shared.engine.closing import Result
from shared.engine.scenes import Scene
from shared.rules.runs import Reason, Status
from shared.store.records.runs import Run


def bar(scene: Scene, run: Run, now: datetime) -> Result | None:
    if scene.agent and scene.agent.archived:
        detail = "Its agent is archived. Restore the agent, or reassign the routine."
        return Result(Status.SKIPPED, Reason.AGENT_ARCHIVED, detail)
    if scene.routine and scene.routine.approval_run_id and run.trigger.has_slot:
        detail = f"{scene.routine.approval_run_id} is waiting for approval. Approve or deny it."
        return Result(Status.SKIPPED, Reason.AWAITING_APPROVAL, detail)
    return None
