"""A run whose time has come: a lapsed lease, a lost invoke, a retry or a deadline."""

from datetime import datetime

from shared.engine.closing import close, failed, stopped
from shared.engine.outcomes import Setback, repeatable
from shared.engine.pulling import FETCHED, OFFERED
from shared.engine.scenes import Scene, load_scene
from shared.rules.runs import LEASE, MOST_INTERRUPTIONS, Reason, Status
from shared.runtime import Runtime, races
from shared.store.records.runs import Attempt, Run
from shared.store.table import Key
from shared.store.transaction import Transaction
from shared.telemetry import count, logger

_INTERRUPTED = "Routines stopped while it was calling the agent, which may have got the wake-up."
_UNCOLLECTED = "The worker asked for this wake-up, and did not come back to collect it."
_WORKER_GONE = "The worker fetched the wake-up and then fell silent. It may have done the work."


def recover_if_due(rt: Runtime, key: Key) -> Run | None:
    """The run, if it is now to be started. The caller must carry it."""
    for _ in races():
        run, now = rt.store.at(Run, key), rt.clock.now()
        if not run or not run.due or now < run.due:
            return None
        if not run.deferred and not (run.under_way and run.status is Status.STARTING):
            count("Recoveries")
            logger.info("recovering", run_id=run.id, status=run.status)
        if run.status is Status.STARTING:
            break
        tx = Transaction()
        run = _lapse(tx, load_scene(rt, run), run, now)
        if rt.commit(tx):
            break
    return run if run and run.status is Status.STARTING else None


def _lapse(tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
    if run.status is Status.WAITING_FOR_APPROVAL:
        result = failed(Reason.APPROVAL_EXPIRED, "Nobody approved or denied it within 72 hours.")
    elif run.lease == OFFERED and (reason := scene.stop_reason(run)):
        result = stopped(reason)
    elif run.lease == OFFERED and run.deadline and now >= run.deadline:
        # Our own delay may have left the worker no time to come back.
        detail = "Its time limit passed before a worker collected the wake-up."
        result = failed(Reason.TIME_LIMIT, detail, our_fault=True)
    elif run.lease == OFFERED:
        return Setback(Reason.UNREACHABLE, _UNCOLLECTED).apply(tx, scene, run, now)
    elif run.lease == FETCHED and run.due and run.deadline and run.due < run.deadline:
        result = failed(Reason.OUTCOME_UNKNOWN, _WORKER_GONE)
    elif run.lease in (None, FETCHED):
        detail = f"The agent reported no result within {run.time_limit} s. Raise time_limit?"
        result = failed(Reason.TIME_LIMIT, detail)
    elif _worth_repeating(scene, run, now):
        attempt = Attempt(
            ended_at=now, reason=Reason.OUTCOME_UNKNOWN, detail=_INTERRUPTED, our_fault=True
        )
        attempts = (*run.attempts, attempt)
        return tx.put(
            run.but(status=Status.STARTING, lease=None, due=now + LEASE, attempts=attempts)
        )
    else:
        result = failed(Reason.OUTCOME_UNKNOWN, _INTERRUPTED, our_fault=True)
    return close(tx, scene, run, result, now)


def _worth_repeating(scene: Scene, run: Run, now: datetime) -> bool:
    in_time = run.deadline is not None and now < run.deadline
    return repeatable(scene) and in_time and len(run.attempts) < MOST_INTERRUPTIONS
