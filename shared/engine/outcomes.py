"""What can come of calling an agent, short of a `Result`."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from shared.engine.closing import close, failed
from shared.engine.scenes import Scene
from shared.rules.runs import LEASE, MOST_INTERRUPTIONS, Reason, Status, back_off
from shared.store.records.runs import Attempt, Run
from shared.store.transaction import Transaction

_RESPITE = timedelta(seconds=5)


class Outcome(Protocol):
    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        """Write it, and return the run as written. May be called again after a lost race."""


@dataclass(frozen=True)
class StillWaiting:
    """Renews the lease."""

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        return tx.put(run.but(due=now + LEASE))


@dataclass(frozen=True)
class Accepted:
    """The agent will report later. It stays busy until then, or until the deadline."""

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        return tx.put(run.but(lease=None, due=run.deadline))


@dataclass(frozen=True)
class CarryOn:
    """The run has saved its progress, and goes on in an invocation that the next pass starts.

    Not one that this starts: Lambda drops a chain of invokes after about sixteen.
    """

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        return tx.put(restarted(run, now).but(under_way=True, deferred=False))


@dataclass(frozen=True)
class Setback:
    """A failed attempt. It is tried again only if that cannot call an ordinary agent twice."""

    reason: Reason
    detail: str
    retry_after: timedelta | None = None

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        attempts = (*run.attempts, Attempt(ended_at=now, reason=self.reason, detail=self.detail))
        wait = back_off(sum(not attempt.our_fault for attempt in attempts), self.retry_after)
        safe = self.reason is not Reason.OUTCOME_UNKNOWN or repeatable(scene)
        if not safe or wait is None or (run.deadline and now + wait >= run.deadline):
            return close(tx, scene, run, failed(self.reason, self.detail), now)
        return tx.put(restarted(run, now + wait).but(attempts=attempts))


@dataclass(frozen=True)
class Hindered:
    """The table failed before the agent was called. That is our fault, and uses up no attempt."""

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        reason, detail = Reason.INTERNAL_ERROR, "Routines could not read its data for the wake-up."
        if len(run.attempts) >= MOST_INTERRUPTIONS:
            return close(tx, scene, run, failed(reason, detail, our_fault=True), now)
        attempt = Attempt(ended_at=now, reason=reason, detail=detail, our_fault=True)
        return tx.put(restarted(run, now + _RESPITE).but(attempts=(*run.attempts, attempt)))


def restarted(run: Run, at: datetime) -> Run:
    """Still holding its agent, to be started again at `at`."""
    return run.but(status=Status.STARTING, lease=None, due=at, deferred=True)


def repeatable(scene: Scene) -> bool:
    return scene.agent is not None and scene.agent.runner.repeatable
