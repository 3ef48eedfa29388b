"""Ending a run: its outcome, its agent's lock and every counter, in one transaction."""

from dataclasses import dataclass
from datetime import datetime

from pydantic_core import to_json

from shared.discovery import modules_in
from shared.engine.scenes import Scene, day_id, new_day
from shared.rules.model import storable
from shared.rules.runs import Reason, Status, Trigger, Usage, cost_of_both, usage_of_both
from shared.store.records.agents import Lock, Waiter, spent_on
from shared.store.records.routines import OUTCOME_LETTERS, DayCount, Routine
from shared.store.records.runs import Run, RunOutput
from shared.store.transaction import Transaction
from shared.telemetry import Count, count, logger

MOST_OUTPUT_BYTES = 256 * 1024
_INLINE_BYTES = 512
"""With this much in it, an ordinary run is still one write unit."""
_MOST_DETAIL = 500
_RECENT = 12
_METRICS: dict[Status, Count] = {Status.SUCCEEDED: "RunsSucceeded", Status.FAILED: "RunsFailed"}


@dataclass(frozen=True)
class Result:
    status: Status
    reason: Reason | None = None
    detail: str | None = None
    output: str | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    memory: str | None = None
    our_fault: bool = False
    """A failure that does not count against the routine."""
    at: datetime | None = None
    """When it came, if that is not when it is written."""

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        return close(tx, scene, run, self, now)


def failed(reason: Reason, detail: str, *, our_fault: bool = False) -> Result:
    return Result(Status.FAILED, reason, detail, our_fault=our_fault)


def stopped(reason: Reason) -> Result:
    return Result(Status.CANCELLED, reason)


@dataclass
class Closing:
    """A run that is ending. `run` and `routine` are as `tx` leaves them so far."""

    tx: Transaction
    scene: Scene
    run: Run
    routine: Routine | None
    result: Result
    now: datetime


def close(tx: Transaction, scene: Scene, run: Run, result: Result, now: datetime) -> Run:
    """End the run, from whatever state it is in."""
    lock = tx.latest(scene.lock)
    if run.waiter_id and lock.waiting:
        tx.discard(Waiter.key_of(run.guild_id, run.waiter_id))
        lock = lock.but(waiting=lock.waiting - 1)
    ended = _ended(tx, run, result, now, now + scene.rt.settings.retention)
    if lock.version:
        _release(tx, lock, ended, scene, now)
    routine = scene.routine and tx.put(_counted(tx.latest(scene.routine), run, ended, result))
    if scene.guild:
        _count_day(tx, scene, ended, now)
        closing = Closing(tx, scene, ended, routine, result, now)
        for step in modules_in("shared.engine.aftermath"):
            step.after_run(closing)
    tx.reports.append(lambda: _report(ended))
    return tx.latest(ended)


def _report(run: Run) -> None:
    logger.info("ended", run_id=run.id, status=run.status, reason=run.reason)
    count(_METRICS.get(run.status, "RunsNotRun"))


def _ended(tx: Transaction, run: Run, result: Result, now: datetime, expires_at: datetime) -> Run:
    expires_at = expires_at.replace(microsecond=0)
    output = result.output and storable(result.output)
    long_output = output is not None and len(to_json(output)) > _INLINE_BYTES
    if output and long_output:
        text = clipped(output)
        tx.overwrite(
            RunOutput(
                guild_id=run.guild_id,
                id=run.id,
                text=text,
                truncated=text != output,
                expires_at=expires_at,
            )
        )
    return tx.put(
        run.but(
            status=result.status,
            reason=result.reason,
            detail=result.detail and storable(result.detail)[:_MOST_DETAIL],
            output=None if long_output else output,
            long_output=long_output,
            usage=usage_of_both(run.usage, result.usage),
            cost_usd=cost_of_both(run.cost_usd, result.cost_usd),
            finished_at=result.at or now,
            expires_at=expires_at,
            **_NOT_IN_FLIGHT,
        )
    )


_NOT_IN_FLIGHT = {
    "due": None,
    "lease": None,
    "deadline": None,
    "waiter_id": None,
    "deferred": False,
    "under_way": False,
}


def clipped(text: str) -> str:
    """The start of the text, as much as takes `MOST_OUTPUT_BYTES` when written as JSON."""
    while (size := len(to_json(text))) > MOST_OUTPUT_BYTES + len('""'):
        text = text[: len(text) * MOST_OUTPUT_BYTES // size]
    return text


def _release(tx: Transaction, lock: Lock, run: Run, scene: Scene, now: datetime) -> None:
    if run.cost_usd:
        lock = lock.but(spend=spent_on(scene.day_of(now), lock.spend, usd=run.cost_usd))
    if lock.holder == run.id:
        lock = lock.freed(now)
    if lock is not tx.latest(scene.lock):
        tx.put(lock)


def _counted(routine: Routine, before: Run, run: Run, result: Result) -> Routine:
    changes: dict[str, object] = {
        "last_status": run.status,
        "last_reason": run.reason,
        "recent": (routine.recent + OUTCOME_LETTERS[run.status])[-_RECENT:],
    }
    for name in ("active_run_id", "approval_run_id"):
        if getattr(routine, name) == run.id:
            changes[name] = None
    if before.waiter_id and not before.under_way:
        changes["queued"] = max(0, routine.queued - 1)
    if run.status is Status.SUCCEEDED:
        changes |= {"failures": 0, "last_success_at": run.started_at}
    elif run.status is Status.FAILED and not result.our_fault:
        changes["failures"] = routine.failures + 1
    if run.cost_usd and routine.spend:
        changes["spend"] = spent_on(routine.spend.day, routine.spend, usd=run.cost_usd)
    return routine.but(**changes)


def _count_day(tx: Transaction, scene: Scene, run: Run, now: datetime) -> None:
    day = scene.day or scene.rt.store.get(DayCount, run.guild_id, day_id(run)) or new_day(run)
    day = tx.latest(day)
    outcome = run.status.value if run.status in (Status.SUCCEEDED, Status.FAILED) else "not_run"
    usage = run.usage or Usage()
    added = {
        outcome: 1,
        f"slots_{outcome}": int(run.trigger.has_slot),
        f"events_{outcome}": int(run.trigger is Trigger.EVENT),
        "metered": int(usage != Usage()),
        "priced": int(run.cost_usd is not None),
        "cost_usd": run.cost_usd or 0,
        "input_tokens": usage.input_tokens or 0,
        "output_tokens": usage.output_tokens or 0,
    }
    if run.late_ms and outcome != "not_run":
        added["late_ms"] = run.late_ms
        day = day.but(worst_late_ms=max(day.worst_late_ms, run.late_ms))
    totals = {name: round(getattr(day, name) + more, 8) for name, more in added.items()}
    kept = scene.rt.settings.history
    tx.put(day.but(**totals, expires_at=day.expires_at or (now + kept).replace(microsecond=0)))
