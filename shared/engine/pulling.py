"""Handing a run to a worker that came to ask for one."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import JsonValue

from shared.engine.closing import close, stopped
from shared.engine.leases import Wake
from shared.engine.scenes import Scene, load_scene
from shared.engine.wakeup import wake_up
from shared.runtime import Runtime, races
from shared.store.records.agents import Lock
from shared.store.records.runs import Run
from shared.store.records.workers import Offer, Worker
from shared.store.transaction import Transaction

OFFERED = "offered"
"""In place of a lease: the wake-up is ready, and no worker has it."""
FETCHED = "fetched"
WORKER_LEASE = timedelta(seconds=90)
"""Longer than our own, since a laptop's network comes and goes."""
_TIME_TO_REPORT = timedelta(seconds=20)
_SEEN_EVERY = timedelta(seconds=30)


@dataclass(frozen=True)
class Offered:
    extras: dict[str, JsonValue]

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        if self.extras:
            kept = now + timedelta(days=1)
            offer = Offer(guild_id=run.guild_id, id=run.id, extras=self.extras, expires_at=kept)
            tx.overwrite(offer)
        lapses = now + WORKER_LEASE
        return tx.put(run.but(lease=OFFERED, due=min(lapses, run.deadline or lapses)))


def collect_if_offered(rt: Runtime, guild_id: str, agent_id: str) -> dict[str, JsonValue] | None:
    """The wake-up of the run that holds the agent. Of several workers, one gets it."""
    for _ in races():
        lock = rt.store.get(Lock, guild_id, agent_id)
        run = rt.store.get(Run, guild_id, lock.holder) if lock and lock.holder else None
        if not run or run.lease != OFFERED:
            return None
        scene, now, tx = load_scene(rt, run), rt.clock.now(), Transaction()
        if offer := rt.store.get(Offer, guild_id, run.id):
            tx.delete(offer)
        if reason := scene.stop_reason(run):
            close(tx, scene, run, stopped(reason), now)
        else:
            run = tx.put(renewed(run, now))
        wake = Wake(run, scene, now, offer.extras if offer else {})
        if rt.commit(tx):
            break
    return None if reason else wake_up(wake, now)


def renewed(run: Run, now: datetime) -> Run:
    """The lease outlasts the deadline a little, to hear of a command that was stopped then."""
    last = (run.deadline or now) + _TIME_TO_REPORT
    return run.but(lease=FETCHED, due=min(now + WORKER_LEASE, last))


def note_worker(rt: Runtime, guild_id: str, agent_id: str) -> None:
    worker, now = rt.store.get(Worker, guild_id, agent_id), rt.clock.now()
    if not worker or now >= worker.seen_at + _SEEN_EVERY:
        tx = Transaction()
        tx.overwrite(Worker(guild_id=guild_id, id=agent_id, seen_at=now))
        rt.commit(tx)


def is_online(worker: Worker | None, now: datetime) -> bool:
    return worker is not None and now < worker.seen_at + _SEEN_EVERY + WORKER_LEASE
