"""Occurrences, past and future, as callers see them."""

from datetime import date, datetime
from typing import Literal

from shared.rules.model import Model
from shared.rules.runs import Status
from shared.rules.waiting import told_as
from shared.views.agents import AgentName

Outcome = Literal["ran", "running", "failed", "did_not_run", "paused", "unknown", "upcoming"]


class Occurrence(Model):
    schedule_id: str
    agent_id: str | None
    """Whose routine it was then. None for a job."""
    at: datetime
    until: datetime | None = None
    """Set for a random window, which is a band from `at` to this."""
    max_wakes: int | None = None
    day: date
    """The day that counts it."""
    outcome: Outcome
    reason: str | None = None
    detail: str | None = None
    run_id: str | None = None
    """Its run, or the one that it was merged into."""
    run_status: Status | None = None
    late_ms: int | None = None
    duration_ms: int | None = None
    cost_usd: float | None = None

    @property
    def told_as(self) -> str:
        return told_as(self.outcome, self.run_status)


class CalendarDay(Model):
    """All of a day's occurrences by outcome, whether they are listed or not."""

    day: date
    ran: int = 0
    running: int = 0
    failed: int = 0
    did_not_run: int = 0
    paused: int = 0
    unknown: int = 0
    upcoming: int = 0


class CalendarSchedule(Model):
    id: str
    title: str
    source: str
    label: str
    agent: AgentName | None
    deleted: bool
    shown: int
    truncated: bool


class Calendar(Model):
    start: datetime
    end: datetime
    now: datetime
    timezone: str
    occurrences: list[Occurrence]
    days: list[CalendarDay]
    truncated: list[str]
    """The routines that have more occurrences than are listed."""
    schedules: list[CalendarSchedule]
    """Those with an occurrence in the period."""
    never_runs: list[str]
    """Flagged, and so with nothing to come."""
    next_run_at: datetime | None
    """The soonest wake-up planned, in the period or not."""
    unreadable: list[str]


class Explanation(Model):
    """What became of one routine on one day, or at one time."""

    schedule_id: str
    title: str
    day: date
    at: datetime | None
    timezone: str
    """The zone in which the question was read, and in which `lines` tell the time."""
    lines: list[str]
    occurrences: list[Occurrence]
    truncated: bool
