"""A routine as callers see it."""

from datetime import datetime
from typing import Any

from shared.rules.cadence import Cadence, label_of
from shared.rules.options import RoutineOptions
from shared.rules.pace import fires_a_day, warnings_for
from shared.rules.planning import runs_left, slots_ahead
from shared.store.records.routines import Entry, PauseCause
from shared.views.agents import AgentName
from shared.views.health import Health, health_of


class Schedule(Cadence, RoutineOptions):
    id: str
    agent_id: str | None
    source: str
    label: str
    description: str
    instruction: str
    instruction_hash: str
    paused: bool
    paused_by: PauseCause | None
    ended: bool
    health: Health
    next_run_at: datetime | None
    next: list[datetime]
    fires_a_day: float | None
    warnings: list[str]
    runs_left: int | None
    last_run_at: datetime | None
    last_run_id: str | None
    last_success_at: datetime | None
    wakes: int
    window_fires: int
    made_by: str | None
    made_through: str | None
    on_behalf_of: str | None
    created_at: datetime
    updated_at: datetime


class GuildSchedule(Schedule):
    guild_routines_enabled: bool
    agent: AgentName


def schedule_fields(entry: Entry) -> dict[str, Any]:
    """The fields of a `Schedule`, for it or for a view that adds to it."""
    routine, definition = entry
    cadence = definition.cadence
    return {
        **cadence.fields_of(Schedule),
        **definition.fields_of(Schedule),
        **routine.fields_of(Schedule),
        "label": label_of(cadence),
        "instruction_hash": definition.instruction_hash,
        "agent_id": None if definition.owner else routine.agent_id,
        "paused": routine.paused not in (None, "ended"),
        "paused_by": None if routine.paused == "ended" else routine.paused,
        "health": health_of(routine),
        "next_run_at": None if routine.paused else routine.plan.next_run_at,
        "next": [] if routine.paused else slots_ahead(cadence, routine.plan, 3),
        "fires_a_day": fires_a_day(cadence),
        "warnings": warnings_for(cadence),
        "runs_left": runs_left(cadence, routine.plan),
        "window_fires": routine.plan.window_fires,
        "updated_at": routine.changed_at,
    }


def schedule_view(entry: Entry) -> Schedule:
    return Schedule(**schedule_fields(entry))
