"""Why a routine can never run, and the change that would put it right."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from shared.rules.errors import Invalid
from shared.rules.model import Model
from shared.rules.timetable import timetable
from shared.rules.timings.at import At
from shared.rules.timings.base import LEAST_GAP
from shared.rules.timings.cron import Cron
from shared.rules.timings.rrule import Rule
from shared.rules.zones import fixed_instant, iso, wall_time, zone

if TYPE_CHECKING:
    from shared.rules.cadence import Cadence

DefectReason = Literal[
    "impossible-date",
    "ended",
    "exhausted",
    "past-one-shot",
    "unparseable",
    "no-agent",
    "owner-archived",
]
RepairClass = Literal["automatic", "choice", "none"]


class Defect(Model):
    reason: DefectReason
    repair: RepairClass
    detail: str
    """What is wrong, and what to do."""

    @property
    def of_owner(self) -> bool:
        return self.reason in ("no-agent", "owner-archived")


NO_AGENT = Defect(
    reason="no-agent",
    repair="choice",
    detail="It has no agent. Reassign it to one, or delete it.",
)
OWNER_ARCHIVED = Defect(
    reason="owner-archived",
    repair="choice",
    detail="Its agent is archived. Restore the agent, reassign the routine, or delete it.",
)


def defect_of(cadence: "Cadence", *, now: datetime, runs: int = 0) -> Defect | None:
    """Why it has no slot after `now`, for a routine that has made `runs` scheduled runs."""
    if unreadable := unreadable_in(cadence):
        return unreadable
    if not (fault := _fault(cadence, now, runs)):
        return None
    fixable = repaired(cadence, now=now, runs=runs)
    return Defect(reason=fault[0], repair="automatic" if fixable else "choice", detail=fault[1])


def unreadable_in(cadence: "Cadence") -> Defect | None:
    try:
        _ = cadence.timing
    except Invalid as refusal:
        return Defect(reason="unparseable", repair="none", detail=refusal.detail)
    return None


def repaired(cadence: "Cadence", *, now: datetime, runs: int = 0) -> "Cadence | None":
    """The cadence with each of its faults put right, or None if that takes a decision."""
    while fault := _fault(cadence, now, runs):
        if fault[2] == cadence:
            return None
        cadence = fault[2]
    return cadence


def _fault(
    cadence: "Cadence", now: datetime, runs: int
) -> tuple[DefectReason, str, "Cadence"] | None:
    """The first fault, its explanation, and the cadence without it, if there is such a one."""
    if cadence.max_runs and runs >= cadence.max_runs:
        detail = f"max_runs: It has already run {runs:,} times. Raise max_runs, or clear it."
        return "exhausted", detail, cadence.but(max_runs=None)
    if cadence.event or _fires(cadence, now):
        return None
    timing = cadence.timing
    if isinstance(timing, At):
        detail = "at: That time has passed. Give one in the future."
        return "past-one-shot", detail, cadence.but(at=iso(_same_time_of_day(timing, now)))
    unbarred = cadence.but(active_hours=None, except_dates=())
    if unbarred != cadence and _fires(unbarred, now):
        field = "except_dates" if _fires(cadence.but(except_dates=()), now) else "active_hours"
        detail = f"{field}: This leaves none of the timing's slots. Change one or the other."
        return "impossible-date", detail, cadence
    if cadence.ends_at:
        endless = _fault(cadence.but(ends_at=None), now, runs)
        if not endless or endless[0] != "impossible-date":
            detail = "ends_at: It ends before its next slot. Give a later end, or clear it."
            return "ended", detail, cadence.but(ends_at=None)
    return _fault_in_the_timing(cadence)


def _fault_in_the_timing(cadence: "Cadence") -> tuple[DefectReason, str, "Cadence"]:
    timing, key = cadence.timing, cadence.key
    if isinstance(timing, Rule) and not timing.barren and timing.endless() != timing.text:
        endless = cadence.but(rrule=timing.endless())
        if timing.recurrence.parts.count:
            return "exhausted", "rrule: Its COUNT is used up. Raise it, or remove it.", endless
        return "ended", "rrule: It ends before its next slot. Move UNTIL, or remove it.", endless
    detail = f"{key}: It names a date or a time that never comes. Choose one that does."
    if isinstance(timing, Cron | Rule):
        clamped = cadence.but(**{key: timing.clamped()})
        return "impossible-date", detail, cadence if unreadable_in(clamped) else clamped
    return "impossible-date", detail, cadence


@lru_cache(maxsize=64)
def _fires(cadence: "Cadence", now: datetime) -> bool:
    if cadence.paused_until:
        now = max(now, datetime.fromisoformat(cadence.paused_until) - timedelta(seconds=1))
    return timetable(cadence.but(jitter_seconds=None)).fires_after(now)


def _same_time_of_day(at: At, now: datetime) -> datetime:
    tz = zone(at.timezone)
    wall = datetime.combine(wall_time(now, tz), wall_time(at.instant, tz).time())
    while fixed_instant(wall, tz) < now + LEAST_GAP:
        wall += timedelta(days=1)
    return fixed_instant(wall, tz)
