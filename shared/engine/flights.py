"""The runs that hold an agent or wait for one."""

from shared.engine.closing import close, stopped
from shared.engine.scenes import load_scene
from shared.rules.runs import Status
from shared.runtime import Runtime, races
from shared.store.records.agents import Lock, Waiter
from shared.store.records.routines import Routine
from shared.store.records.runs import Run
from shared.store.transaction import Transaction


def runs_in_flight(rt: Runtime, guild_id: str, agent_id: str | None = None) -> list[Run]:
    """A guild's, or one agent's, oldest first."""
    # A run goes from waiting to holding, so in this order none slips between the two reads.
    waiters = rt.store.query(Waiter, guild_id, prefix=f"{agent_id}#" if agent_id else "")
    locks = [rt.store.get(Lock, guild_id, agent_id)] if agent_id else rt.store.query(Lock, guild_id)
    ids = [waiter.run_id for waiter in waiters] + [lock.holder for lock in locks if lock]
    runs = rt.store.get_many(Run, guild_id, filter(None, ids))
    return [run for _, run in sorted(runs.items()) if not run.status.finished]


def has_runs_elsewhere(rt: Runtime, guild_id: str, agent_id: str) -> bool:
    """Whether a routine that moved to this agent left a run behind, which its halt cannot stop."""
    others = {run.schedule_id for run in runs_in_flight(rt, guild_id) if run.agent_id != agent_id}
    routines = rt.store.get_many(Routine, guild_id, filter(None, others))
    return any(each.agent_id == agent_id and not each.paused for each in routines.values())


def cancel_strays(rt: Runtime, guild_id: str, agent_id: str | None) -> None:
    """While a halt stands, cancel the unstarted runs that no pause will stop once it is lifted.

    They are those of a one-off that has ended, and of a routine that has moved to another agent.
    One that is running is marked, so that it is not tried again.
    """
    runs = [run for run in runs_in_flight(rt, guild_id, agent_id) if run.trigger.unattended]
    routines = rt.store.get_many(Routine, guild_id, filter(None, {r.schedule_id for r in runs}))
    for run in runs:
        if (routine := routines.get(run.schedule_id or "")) and not routine.paused:
            _cancel_if_stopped(rt, run)


def _cancel_if_stopped(rt: Runtime, stray: Run) -> None:
    for _ in races():
        run, tx = rt.store.at(Run, stray.key), Transaction()
        if not run or run.status not in (Status.QUEUED, Status.STARTING, Status.RUNNING):
            return
        scene = load_scene(rt, run)
        if not (reason := scene.stop_reason(run)):
            return
        if run.status is Status.RUNNING:
            tx.put(run.but(halted=True))
        else:
            close(tx, scene, run, stopped(reason), rt.clock.now())
        if rt.commit(tx):
            return
