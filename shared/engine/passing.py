"""Passing a free lock to the first of those who wait for it."""

from datetime import datetime

from shared.engine.admission import admit
from shared.engine.claims import claim_or_wait
from shared.engine.closing import close, stopped
from shared.engine.scenes import load_scene
from shared.rules.ids import guild_of
from shared.rules.runs import Status
from shared.runtime import Runtime, races
from shared.store.records.agents import Agent, Lock, Waiter
from shared.store.records.routines import Routine
from shared.store.records.runs import Run
from shared.store.transaction import Transaction


def pass_lock_if_free(rt: Runtime, agent_id: str, *, worker_asks: bool = False) -> Run | None:
    """The run that now holds the agent, if this call started one. The caller must carry it.

    Frees a host's hold that has lapsed, and drops the waiters that no longer want the agent.
    """
    guild_id = guild_of(agent_id)
    while True:
        for _ in races():
            now = rt.clock.now()
            loaded = rt.store.load([kind.key_of(guild_id, agent_id) for kind in (Lock, Agent)])
            lock, agent = (
                loaded.get(Lock, guild_id, agent_id),
                loaded.get(Agent, guild_id, agent_id),
            )
            if not lock or lock.busy(now) or (lock.available and not lock.until):
                return None
            away = agent is not None and agent.pulls and not agent.deleted and not worker_asks
            waiters = (
                [] if away else rt.store.query(Waiter, guild_id, prefix=f"{agent_id}#", limit=1)
            )
            tx = Transaction()
            if waiters:
                run = _serve(rt, tx, lock, waiters[0], now)
            else:
                run = None
                tx.put(lock.but(holder=None, until=None, waiting=lock.waiting if away else 0))
            if agent and away:
                tx.check(agent)
            if rt.commit(tx):
                break
        if run or not waiters:
            return run


def _serve(rt: Runtime, tx: Transaction, lock: Lock, waiter: Waiter, now: datetime) -> Run | None:
    tx.delete(waiter)
    tx.put(lock.but(waiting=max(0, lock.waiting - 1)).freed(now))
    if waiter.run_id:
        return _serve_run(rt, tx, waiter, waiter.run_id, now)
    routine = rt.store.get(Routine, waiter.guild_id, waiter.schedule_id or "")
    if not routine or routine.waiter_id != waiter.id:
        return None
    return claim_or_wait(tx, load_scene(rt, routine), routine, now, its_turn=True)


def _serve_run(
    rt: Runtime, tx: Transaction, waiter: Waiter, run_id: str, now: datetime
) -> Run | None:
    run = rt.store.get(Run, waiter.guild_id, run_id)
    if not run or run.waiter_id != waiter.id:
        return None
    scene, run = load_scene(rt, run), run.but(waiter_id=None)
    if scene.routine and not run.under_way:
        tx.put(scene.routine.but(queued=max(0, scene.routine.queued - 1)))
    if reason := scene.stop_reason(run):
        run = close(tx, scene, run, stopped(reason), now)
    else:
        run = admit(tx, scene, run, now)
    return run if run.status is Status.STARTING else None
