"""The key by which an agent or a hook can tell that it has seen an occurrence before."""

from shared.engine.scenes import Scene
from shared.rules.runs import Trigger
from shared.rules.zones import iso
from shared.store.records.runs import Run


def occurrence_key(scene: Scene, run: Run) -> str:
    """The routine's `idempotency`, or else its id, and then the slot, the event or the run."""
    prefix = (scene.definition and scene.definition.idempotency) or run.schedule_id
    event = scene.input.event if scene.input and run.trigger is Trigger.EVENT else None
    if isinstance(event, dict):
        parts = [event.get("connection"), event.get("id")]
    else:
        parts = [iso(run.scheduled_for) if run.trigger.has_slot else run.id]
    return ":".join(str(part) for part in (prefix, *parts) if part)
