"""A run does not start once its routine, agent or guild has used up a daily budget."""

from datetime import datetime

from shared.engine.budgets import over_budget, spent_allowance
from shared.engine.closing import Result
from shared.engine.scenes import Scene
from shared.rules.runs import Reason, Status
from shared.store.records.runs import Run


def bar(scene: Scene, run: Run, now: datetime) -> Result | None:
    spent = spent_allowance(scene, now)
    return Result(Status.SKIPPED, Reason.BUDGET, over_budget(spent)) if spent else None
