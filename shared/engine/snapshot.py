"""The options in force for a routine, and a new run that keeps them."""

from datetime import datetime, timedelta
from itertools import islice
from typing import Any, Generic, Literal, TypeVar

from shared.engine.scenes import Scene
from shared.rules.cadence import Cadence
from shared.rules.channels import channels_for
from shared.rules.model import Model
from shared.rules.options import DEFAULT_TIME_LIMIT
from shared.rules.runs import Status, Trigger
from shared.rules.timetable import timetable
from shared.store.records.agents import Agent
from shared.store.records.routines import Definition
from shared.store.records.runs import Run

T = TypeVar("T")
Level = Literal["routine", "agent", "default"]
_SHORTEST_WEEK = timedelta(days=7, hours=-2)
"""With the clocks going forward in it."""


class Resolved(Model, Generic[T]):
    value: T
    source: Level


class Options(Model):
    model: Resolved[str | None]
    time_limit: Resolved[int]
    announce: Resolved[bool]
    show_on_board: Resolved[bool]


def resolve_options(definition: Definition | None, agent: Agent | None, now: datetime) -> Options:
    """Each from the routine, else its agent, else the default, saying which."""
    found = _in_force(definition, agent, now)
    return Options.model_validate(
        {name: {"value": value, "source": level} for name, (value, level) in found.items()}
    )


def new_run(scene: Scene, run_id: str, trigger: Trigger, at: datetime, **fields: Any) -> Run:
    options = _in_force(scene.definition, scene.agent, at)
    return Run(
        guild_id=scene.lock.guild_id,
        id=run_id,
        agent_id=scene.lock.id,
        schedule_id=scene.routine.id if scene.routine else None,
        definition_id=scene.definition.id if scene.definition else None,
        trigger=trigger,
        status=Status.QUEUED,
        scheduled_for=at,
        day=scene.day_of(at),
        **{name: value for name, (value, _) in options.items()} | fields,
    )


def fires_daily_or_less(cadence: Cadence, now: datetime) -> bool:
    """Whether it has at most seven slots a week. An event may come at any rate, so it has not."""
    if cadence.window:
        return cadence.window.max_wakes == 1
    if cadence.event:
        return False
    lasting = timetable(cadence.but(ends_at=None, jitter_seconds=None))
    slots = list(islice(lasting.slots_after(now), 8))
    return len(slots) < 8 or slots[-1] - slots[0] >= _SHORTEST_WEEK


def _in_force(
    definition: Definition | None, agent: Agent | None, now: datetime
) -> dict[str, tuple[Any, Level]]:
    found: dict[str, tuple[Any, Level]] = {
        "model": (None, "default"),
        "time_limit": (DEFAULT_TIME_LIMIT, "default"),
        "show_on_board": (True, "default"),
    }
    if model := agent and getattr(agent.runner, "model", None):
        found["model"] = model, "agent"
    levels: list[tuple[Agent | Definition | None, Level]] = [
        (agent, "agent"),
        (definition, "routine"),
    ]
    for holder, level in levels:
        for name in Options.model_fields:
            if (value := getattr(holder, name, None)) is not None:
                found[name] = value, level
    if not definition:
        found["announce"] = False, "default"
    elif "announce" not in found:
        found["announce"] = _announces_unasked(definition, agent, now), "default"
    return found


def _announces_unasked(definition: Definition, agent: Agent | None, now: datetime) -> bool:
    delivered = channels_for(definition, agent) or definition.post
    authored = definition.source != "heartbeat" and not definition.owner
    return authored and not delivered and fires_daily_or_less(definition.cadence, now)
