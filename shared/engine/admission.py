"""Giving a run its agent, or its place in the queue for it."""

from datetime import datetime, timedelta

from shared.discovery import modules_in
from shared.engine.closing import Result, close
from shared.engine.scenes import Scene
from shared.rules.runs import LEASE, Status, Trigger
from shared.store.records.agents import Waiter, spent_on
from shared.store.records.runs import Run, RunInput
from shared.store.transaction import Transaction
from shared.telemetry import count, logger

_LONGEST_QUEUE = timedelta(days=30)


def admit(tx: Transaction, scene: Scene, run: Run, now: datetime, bar: Result | None = None) -> Run:
    """Take the agent's lock, which must be free, for the run. Or end the run, if it is barred."""
    if run.under_way:
        return _lock_for(tx, scene, run, now)
    bar = bar or barred(scene, run, now)
    if scene.routine:
        routine = tx.latest(scene.routine)
        run = run.but(
            previous_run_at=routine.last_run_at, previous_success_at=routine.last_success_at
        )
        # Edits plan from this, so a slow clock must not put it before a slot that has fired.
        fired_at = max(now, run.scheduled_for, routine.last_run_at or now)
        routine = routine.but(last_run_at=fired_at, last_run_id=run.id)
        if not bar:
            spend = spent_on(scene.day_of(now), routine.spend, runs=1)
            routine = routine.but(wakes=routine.wakes + 1, active_run_id=run.id, spend=spend)
        tx.put(routine)
    if bar:
        return close(tx, scene, run, bar, now)
    return _lock_for(tx, scene, run, now)


def barred(scene: Scene, run: Run, now: datetime) -> Result | None:
    """The first gate's reason not to start the run, if any has one."""
    bars = (gate.bar(scene, run, now) for gate in modules_in("shared.engine.gates"))
    return next(filter(None, bars), None)


def enqueue(
    tx: Transaction, scene: Scene, run: Run, now: datetime, told: RunInput | None = None
) -> Run:
    """Queue a run behind whoever else waits. If nobody holds the agent, it starts at once."""
    if told:
        expires_at = now + scene.rt.settings.retention + _LONGEST_QUEUE
        tx.overwrite(told.but(expires_at=expires_at))
    if scene.routine and not run.under_way:
        routine = tx.latest(scene.routine)
        tx.put(routine.but(queued=routine.queued + 1))
    yields = run.trigger is Trigger.EVENT and not run.under_way
    waiter_id = Waiter.id_for(run.agent_id, now, run.id, yields=yields)
    join_waiters(tx, scene, Waiter(guild_id=run.guild_id, id=waiter_id, run_id=run.id), now)
    tx.reports.append(lambda: logger.info("queued", run_id=run.id, trigger=run.trigger))
    has_input = run.has_input or told is not None
    return tx.put(run.but(status=Status.QUEUED, waiter_id=waiter_id, has_input=has_input, due=None))


def join_waiters(tx: Transaction, scene: Scene, waiter: Waiter, now: datetime) -> None:
    """The lock's version makes sure that whoever frees it sees this waiter."""
    lock = tx.latest(scene.lock)
    lock = lock.but(waiting=lock.waiting + 1)
    if scene.agent and scene.agent.pulls:
        # A batch read is not of one instant, and if its runner has changed no worker will come.
        tx.check(scene.agent)
    elif lock.holder is None and lock.until is None:
        lock = lock.freed(now)
    tx.put(lock)
    tx.put(waiter)


def _lock_for(tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
    lock = tx.latest(scene.lock)
    spend = spent_on(scene.day_of(now), lock.spend, runs=int(not run.under_way))
    tx.put(lock.but(holder=run.id, until=None, spend=spend))
    tx.reports.append(lambda: _report_claim(run))
    return tx.put(run.but(status=Status.STARTING, due=now + LEASE))


def _report_claim(run: Run) -> None:
    logger.info("claimed", run_id=run.id, schedule_id=run.schedule_id, agent_id=run.agent_id)
    count("Claims", int(not run.under_way))
