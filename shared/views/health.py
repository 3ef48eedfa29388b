"""Health, and repairs, as callers see them."""

from datetime import datetime
from typing import Literal

from shared.engine.health import shown_defect, shown_lack
from shared.rules.cadence import Cadence
from shared.rules.defects import DefectReason, RepairClass
from shared.rules.model import Model
from shared.store.records.routines import Routine
from shared.views.batches import Skip


class Health(Model):
    status: Literal["ok", "never-runs", "needs-repair"]
    reason: DefectReason | None = None
    repair: RepairClass | None = None
    detail: str | None = None


class GuildHealth(Model):
    checked_at: datetime | None
    stale: bool
    """Whether the last sweep was over 48 hours ago."""
    never_runs: int
    needs_repair: int
    detail: str


class RepairSide(Model):
    label: str
    timing: Cadence
    next: list[datetime]


class Repair(Model):
    schedule_id: str
    agent_id: str | None
    description: str
    reason: DefectReason
    detail: str
    before: RepairSide
    after: RepairSide
    token: str
    """Stands for this before and this after. Send it back to apply the repair."""


class RepairPreview(Model):
    repairs: list[Repair]
    skipped: list[Skip]


class Repaired(Model):
    id: str | None
    """The batch to undo, unless nothing was repaired."""
    count: int
    schedule_ids: list[str]
    skipped: list[Skip]
    undo_until: datetime | None


_OK = Health(status="ok")


def health_of(routine: Routine) -> Health:
    if defect := shown_defect(routine):
        return Health.showing(defect, status="never-runs")
    if lack := shown_lack(routine):
        return Health(status="needs-repair", repair="choice", detail=lack)
    return _OK
