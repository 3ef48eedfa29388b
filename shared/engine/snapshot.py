"""A new run, with the options in force when it is made."""

from datetime import datetime
from typing import Any

from shared.engine.scenes import Scene
from shared.rules.options import DEFAULT_TIME_LIMIT
from shared.rules.runs import Status, Trigger
from shared.store.records.runs import Run


def new_run(scene: Scene, run_id: str, trigger: Trigger, at: datetime, **fields: Any) -> Run:
    levels = [level for level in (scene.definition, scene.agent) if level]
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
        time_limit=next(
            (level.time_limit for level in levels if level.time_limit), DEFAULT_TIME_LIMIT
        ),
        model=next((level.model for level in levels if level.model), None),
        **fields,
    )
