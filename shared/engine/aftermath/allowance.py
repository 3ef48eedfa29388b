"""A slot whose agent was never set to work does not count towards `max_runs`."""

from shared.engine.closing import Closing
from shared.rules.planning import plan_from, runs_left
from shared.rules.runs import Status


def after_run(closing: Closing) -> None:
    run, routine, definition = closing.run, closing.routine, closing.scene.definition
    unused = run.status is Status.SKIPPED or (run.status is Status.CANCELLED and not run.started_at)
    if not (unused and run.trigger.has_slot and routine and definition and routine.plan.runs):
        return
    plan = routine.plan.but(runs=routine.plan.runs - 1)
    was_last = routine.ended and runs_left(definition.cadence, routine.plan) == 0
    if was_last and routine.definition_id == definition.id and routine.paused != "ended":
        since = max(closing.now, run.scheduled_for)
        plan = plan_from(definition.cadence, plan, now=since, rng=closing.scene.rt.rng)
        routine = routine.but(ended=plan.next_run_at is None)
    closing.routine = closing.tx.put(routine.but(plan=plan))
