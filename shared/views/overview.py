"""Every routine of a guild in one list, as callers see it."""

from datetime import datetime
from typing import Literal

from shared.engine.snapshot import Options
from shared.rules.model import Model
from shared.rules.runs import Reason, Status
from shared.views.agents import AgentName
from shared.views.controls import Controls
from shared.views.heartbeats import Overlap
from shared.views.pages import Page
from shared.views.schedules import Schedule
from shared.views.standing import Standing

RowStatus = Literal["active", "paused", "held", "auto-paused", "ended"]


class Cause(Model):
    reason: str
    detail: str


class LastOutcome(Model):
    status: Status
    reason: Reason | None
    error: str | None
    """The words of the failure, while the routine is failing and that run is kept."""


class Row(Schedule, Standing):
    title: str
    agent: AgentName | None
    """None for a job."""
    guild_routines_enabled: bool
    status: RowStatus
    no_next_run: Cause | None
    """Why `next_run_at` is null."""
    waiting_for_agent: bool
    active_run_id: str | None
    awaits_approval: bool
    """Whether that run has stopped to ask."""
    queued: int
    last_outcome: LastOutcome | None
    recent: list[Status]
    """Its latest outcomes, oldest first."""
    never_run_yet: bool
    maker_left: str | None
    """The name of the person it runs for, if they have left the guild."""
    expected_monthly_cost_usd: float | None
    overlaps: list[Overlap]
    options: Options
    controls: Controls


class OverviewTotals(Model):
    """Of every row that matches, on whichever page."""

    matching: int
    unfiltered: int
    statuses: dict[str, int]
    health: dict[str, int]
    sources: dict[str, int]
    expected_monthly_cost_usd: float | None
    """Summed over the rows that have one."""


class Overview(Page[Row]):
    totals: OverviewTotals
    now: datetime
    unreadable: list[str]
    """Routines whose records cannot be read. They are in neither the rows nor the totals."""
