"""What an agent is told when it is woken."""

import json
from datetime import datetime

from pydantic import JsonValue

from shared.engine.leases import Wake
from shared.engine.occurrences import occurrence_key
from shared.rules.cadence import timing_key
from shared.rules.runs import Trigger
from shared.rules.zones import iso
from shared.store.records.routines import Definition
from shared.store.records.runs import Run, RunInput

_HEARTBEAT = (
    "Look over what you are responsible for, and act on whatever needs it. "
    "If nothing does, answer HEARTBEAT_OK."
)


def wake_up(wake: Wake, now: datetime) -> dict[str, JsonValue]:
    """The body of the request, the same for every kind of runner."""
    return {"type": "routine.wake", "timestamp": iso(now), "data": wake_up_data(wake)}


def wake_up_data(wake: Wake) -> dict[str, JsonValue]:
    run, scene, definition = wake.run, wake.scene, wake.scene.definition
    data: dict[str, JsonValue] = {
        "run_id": run.id,
        "guild_id": run.guild_id,
        "agent_id": None if scene.agent and scene.agent.job else run.agent_id,
        "schedule_id": run.schedule_id,
        "trigger": run.trigger.value,
        **({"source": definition.source} if definition and definition.source != "routine" else {}),
        "scheduled_for": iso(run.scheduled_for),
        "attempt": run.attempt,
        "deadline": _iso(run.deadline),
        "message": message_for(run, definition, scene.input, wake.extras.get("decision")),
        "instruction": definition.instruction if definition else None,
        "previous_run_at": _iso(run.previous_run_at),
        "previous_success_at": _iso(run.previous_success_at),
        "reply_to": definition.reply_to if definition else None,
        "callback": {
            "url": scene.rt.settings.url(f"/api/runs/{run.id}/result"),
            "token": scene.rt.vault.callback_token(run.id),
        },
    }
    resumed = scene.input.parent_run_id if scene.input and run.trigger is Trigger.RESUME else None
    optional = {"model": run.model, "chat_id": run.chat_id, "parent_run_id": resumed}
    if definition and definition.idempotency:
        data["idempotency_key"] = occurrence_key(scene, run)
    if definition and definition.capabilities is not None:
        data["capabilities"] = list(definition.capabilities)
    return data | {name: value for name, value in optional.items() if value} | wake.extras


def wake_up_id(wake: Wake) -> str:
    """The same on every attempt, but new after each decision: a receiver may drop repeats."""
    decision = wake.extras.get("decision")
    return f"{wake.run.id}-{decision['id']}" if isinstance(decision, dict) else wake.run.id


def message_for(
    run: Run, definition: Definition | None, told: RunInput | None, decision: JsonValue = None
) -> str:
    """It has the decision too, since a command or a body template may be given nothing else."""
    if told and told.message is not None:
        decided = f"\n\nApproval decision: {json.dumps(decision, ensure_ascii=False)}"
        return told.message + decided if decision else told.message
    if not definition:
        return ""
    key = timing_key(definition.cadence)
    fields = {
        "id": run.schedule_id,
        **definition.cadence.model_dump(mode="json", include={key}, exclude_none=True),
        "instruction": definition.instruction,
        "previous_run_at": _iso(run.previous_run_at),
    }
    # A run starts after it fires, so a success that began before the last fire is an older one.
    success, fired = run.previous_success_at, run.previous_run_at
    optional = {
        "previous_success_at": iso(success) if success and fired and success < fired else None,
        "missed": run.missed or None,
        "heartbeat": _HEARTBEAT if definition.source == "heartbeat" else None,
        "event": told.event if told else None,
        "context": told.context if told else None,
        "skill": definition.skill,
        "playbook": definition.playbook,
        "subagent": definition.subagent,
        "decision": decision,
    }
    fields |= {name: value for name, value in optional.items() if value is not None}
    return f"Schedule wake-up: {json.dumps(fields, ensure_ascii=False)}"


def _iso(instant: datetime | None) -> str | None:
    return iso(instant) if instant else None
