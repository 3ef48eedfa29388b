"""A calendar by routine and by day."""

from datetime import datetime

from shared.rules.model import Model
from shared.views.calendar import CalendarDay, CalendarSchedule, Occurrence


class Lane(Model):
    schedule: CalendarSchedule
    days: list[CalendarDay]
    occurrences: list[Occurrence]
    """Empty for a routine that fires too often for each to be drawn."""


class Lanes(Model):
    days: list[CalendarDay]
    lanes: list[Lane]
    sources: list[str]
    """Of all the guild's routines, whatever the filters."""
    total: int
    """How many routines have an occurrence, with a lane here or not."""
    next_run_at: datetime | None
    unreadable: list[str]
