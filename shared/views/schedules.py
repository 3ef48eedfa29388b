"""A routine as callers see it."""

from datetime import datetime
from typing import Any

from shared.rules.cadence import Cadence, label_of
from shared.rules.options import RoutineOptions
from shared.store.records.routines import Entry, PauseCause
from shared.views.agents import AgentName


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
    next_run_at: datetime | None
    last_run_at: datetime | None
    last_run_id: str | None
    last_success_at: datetime | None
    wakes: int
    window_fires: int
    made_by: str | None
    created_at: datetime
    updated_at: datetime


class GuildSchedule(Schedule):
    guild_routines_enabled: bool
    agent: AgentName


def schedule_fields(entry: Entry) -> dict[str, Any]:
    """The fields of a `Schedule`, for it or for a view that adds to it."""
    routine, definition = entry
    return {
        **definition.cadence.fields_of(Schedule),
        **definition.fields_of(Schedule),
        **routine.fields_of(Schedule),
        "label": label_of(definition.cadence),
        "instruction_hash": definition.instruction_hash,
        "paused": routine.paused is not None,
        "paused_by": routine.paused,
        "next_run_at": None if routine.paused else routine.plan.next_run_at,
        "window_fires": routine.plan.window_fires,
        "updated_at": routine.changed_at,
    }


def schedule_view(entry: Entry) -> Schedule:
    return Schedule(**schedule_fields(entry))
