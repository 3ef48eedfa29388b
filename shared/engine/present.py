"""The routine of a run that is ending, as it is now and not as the run's snapshot has it."""

from typing import Any

from shared.engine.closing import Closing
from shared.store.records.notices import News, Topic
from shared.store.records.routines import Definition, Entry


def present_entry(closing: Closing) -> Entry | None:
    """It reads only if the routine was edited during the run. None if there is no routine."""
    if not closing.routine or not closing.scene.agent:
        return None
    routine, definition = closing.tx.latest(closing.routine), closing.scene.definition
    if not definition or definition.id != routine.definition_id:
        definition = closing.scene.rt.store.get(Definition, routine.guild_id, routine.definition_id)
    return Entry(routine, definition) if definition else None


def news_of(closing: Closing, topic: Topic, title: str, detail: str, **more: Any) -> News:
    run = closing.run
    about = {"agent_id": run.agent_id, "schedule_id": run.schedule_id, "run_id": run.id}
    return News(topic=topic, title=title, detail=detail, **about | more)
