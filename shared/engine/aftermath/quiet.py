"""Counting the runs that had nothing to say, and backing off or suggesting it."""

from shared.engine.closing import Closing
from shared.engine.notices import quoted, record_activity
from shared.engine.present import news_of, present_entry
from shared.engine.quiet import stretch_of
from shared.rules.markers import is_quiet
from shared.rules.planning import plan_from
from shared.rules.quiet import SUGGESTED_AFTER, can_stretch, stretched
from shared.rules.runs import Status
from shared.store.records.routines import Entry, Routine


def after_run(closing: Closing) -> None:
    """A failure ends a quiet spell as output does, so that the next try is not put off."""
    status = closing.run.status
    if not closing.routine or status not in (Status.SUCCEEDED, Status.FAILED):
        return
    quiet = status is Status.SUCCEEDED and is_quiet(closing.result.output)
    if (quiet or closing.routine.quiet_runs) and (entry := present_entry(closing)):
        closing.routine = closing.tx.put((_quieter if quiet else _restored)(closing, entry))


def _quieter(closing: Closing, entry: Entry) -> Routine:
    routine, definition = (
        entry.routine.but(quiet_runs=entry.routine.quiet_runs + 1),
        entry.definition,
    )
    if routine.quiet_runs == SUGGESTED_AFTER:
        _suggest(closing, entry)
    stretch = stretch_of(Entry(routine, definition))
    if stretch == 1 or not closing.run.trigger.has_slot or not _lies_ahead(closing, routine):
        return routine
    plan = stretched(definition.cadence, routine.plan, stretch, rng=closing.scene.rt.rng)
    closing.run = closing.tx.put(closing.tx.latest(closing.run).but(next_slot=plan.next_run_at))
    return routine.but(plan=plan)


def _restored(closing: Closing, entry: Entry) -> Routine:
    routine = entry.routine.but(quiet_runs=0)
    # A slot's own claim plans the very next one, so only another kind of run finds it put off.
    if stretch_of(entry) == 1 or closing.run.trigger.has_slot or not _lies_ahead(closing, routine):
        return routine
    rng = closing.scene.rt.rng
    return routine.but(
        plan=plan_from(entry.definition.cadence, routine.plan, now=closing.now, rng=rng)
    )


def _lies_ahead(closing: Closing, routine: Routine) -> bool:
    return routine.due_at is not None and routine.due_at > closing.now


def _suggest(closing: Closing, entry: Entry) -> None:
    routine, definition = entry
    if definition.quiet_backoff or not can_stretch(definition.cadence) or not closing.scene.guild:
        return
    news = news_of(
        closing,
        "suggestion",
        f"{quoted(definition.title)} has had nothing to say {SUGGESTED_AFTER} times in a row",
        "Turn on its quiet_backoff to wake it up to four times less often until it has.",
    )
    once = f"suggestion {routine.id}"
    record_activity(closing.tx, closing.scene.rt, closing.scene.guild, news, once=once)
