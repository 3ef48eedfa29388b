"""A batch as callers see it."""

from datetime import datetime, timedelta

from shared.rules.model import Model
from shared.store.records.batches import Batch, BatchKind, BatchState, SkipReason
from shared.store.records.changes import Actor

UNDO_WINDOW = timedelta(minutes=15)
_WHY: dict[SkipReason, str] = {
    "changed": "It was changed in the meantime, so it was left alone.",
    "deleted": "It has been deleted.",
    "ended": "It has run its course since.",
    "limit-reached": "Its agent or guild has the most routines that it can. Delete one first.",
}


class Skip(Model):
    schedule_id: str
    reason: str
    detail: str

    @classmethod
    def because(cls, schedule_id: str, reason: SkipReason) -> "Skip":
        return cls(schedule_id=schedule_id, reason=reason, detail=_WHY[reason])


class BatchView(Model):
    id: str
    kind: BatchKind
    summary: str
    agent_id: str | None
    count: int
    """How many routines it changes, less any that it had to skip."""
    state: BatchState
    by: Actor
    created_at: datetime
    undo_until: datetime


class BatchResult(BatchView):
    schedule_ids: list[str]
    skipped: list[Skip]


class Undone(Model):
    restored: int
    skipped: list[Skip]


class PauseWarning(Model):
    schedule_id: str
    name: str
    warning: str


class BreakerPreview(Model):
    count: int
    """Everything that would be paused. The heartbeats, triggers and jobs are among these."""
    agents: int
    heartbeats: int
    triggers: int
    jobs: int
    pause_warnings: list[PauseWarning]
    in_flight: int
    """Runs that would be left to finish."""
    run_ids: list[str]
    unstarted: int
    """Runs that would be cancelled without their agent being called."""
    detail: str


def batch_view(batch: Batch) -> BatchView:
    return BatchView.showing(batch, kind=batch.action, undo_until=batch.created_at + UNDO_WINDOW)
