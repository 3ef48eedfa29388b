"""The outcome of a routine's run is an event, in a guild where a trigger listens for one."""

from pydantic import JsonValue

from shared.engine.closing import Closing
from shared.rules.events import RUN_OUTCOMES, Event
from shared.rules.model import storable
from shared.store.records.events import Occurrence, RunEnded

_MOST_OUTPUT = 16_000


def after_run(closing: Closing) -> None:
    scene, run = closing.scene, closing.run
    if not (scene.guild and scene.guild.follows_runs and scene.definition and scene.routine):
        return
    output = closing.result.output and storable(closing.result.output)
    payload: dict[str, JsonValue] = {
        "run_id": run.id,
        "schedule_id": run.schedule_id,
        "routine": scene.definition.title,
        "agent_id": run.agent_id,
        "agent": scene.agent.name if scene.agent else None,
        "trigger": run.trigger.value,
        "status": run.status.value,
        "reason": run.reason.value if run.reason else None,
        "detail": run.detail,
        "output": output and output[:_MOST_OUTPUT],
        "output_truncated": len(output or "") > _MOST_OUTPUT,
    }
    occurrence = Occurrence(
        event=Event(id=run.id, type=RUN_OUTCOMES[run.status], payload=payload),
        at=closing.now,
        parent_run_id=run.id,
        depth=(scene.input.depth if scene.input else 0) + 1,
    )
    closing.tx.overwrite(
        RunEnded(guild_id=run.guild_id, id=run.id, due=closing.now, occurrence=occurrence)
    )
