"""A slot whose agent was never set to work does not count towards `max_runs`."""

from shared.engine.closing import Closing
from shared.engine.health import tell_of_change, with_plan
from shared.rules.planning import plan_from, runs_left
from shared.rules.runs import Status
from shared.store.records.routines import Definition, Entry


def after_run(closing: Closing) -> None:
    run, routine = closing.run, closing.routine
    unused = run.status is Status.SKIPPED or not run.started_at
    if not (unused and run.trigger.has_slot and routine and routine.plan.runs):
        return
    plan = routine.plan.but(runs=routine.plan.runs - 1)
    # A resume while its last run was still claimed has flagged it as exhausted.
    if (routine.ended or routine.defect) and routine.paused != "ended":
        rt, since = closing.scene.rt, max(closing.now, run.scheduled_for)
        # The run's own definition may have been edited while it waited.
        current = rt.store.get(Definition, routine.guild_id, routine.definition_id)
        if current and runs_left(current.cadence, routine.plan) == 0:
            plan = plan_from(current.cadence, plan, now=since, rng=rt.rng)
            if plan.next_run_at:
                spent, routine = routine, with_plan(routine, current.cadence, plan, since)
                tell_of_change(closing.tx, rt, spent, Entry(routine, current), closing.now)
    closing.routine = closing.tx.put(routine.but(plan=plan))
