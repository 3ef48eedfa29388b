"""A run as callers see it."""

from collections.abc import Sequence
from datetime import datetime

from shared.engine.wakeup import message_for
from shared.rules.model import Model
from shared.rules.runs import Reason, Status, Trigger, Usage
from shared.store.records.channels import Delivery
from shared.store.records.routines import Definition
from shared.store.records.runs import Attempt, Run, RunInput, RunOutput
from shared.store.store import Loaded, Store
from shared.store.table import Key
from shared.views.channels import DeliveryView, delivery_view


class RunView(Model):
    id: str
    guild_id: str
    agent_id: str | None
    """None for a job's run."""
    schedule_id: str | None
    chat_id: str | None
    person_id: str | None
    parent_run_id: str | None
    trigger: Trigger
    status: Status
    reason: Reason | None
    detail: str | None
    scheduled_for: datetime
    missed: int
    merged_until: datetime | None
    started_at: datetime | None
    finished_at: datetime | None
    deadline: datetime | None
    late_ms: int | None
    attempt: int
    attempts: tuple[Attempt, ...]
    description: str | None
    instruction: str | None
    instruction_hash: str | None
    message: str
    model: str | None
    time_limit: int
    announce: bool
    show_on_board: bool
    output: str | None
    output_truncated: bool
    usage: Usage | None
    cost_usd: float | None
    deliveries: list[DeliveryView]
    sample: bool


def run_views(store: Store, runs: Sequence[Run]) -> list[RunView]:
    loaded = store.load(key for run in runs for key in _part_keys(run))
    return [_view(loaded, run) for run in runs]


def run_view(store: Store, run: Run) -> RunView:
    return run_views(store, [run])[0]


def _part_keys(run: Run) -> list[Key]:
    keys = [Definition.key_of(run.guild_id, run.definition_id)] if run.definition_id else []
    if run.has_input:
        keys.append(RunInput.key_of(run.guild_id, run.id))
    if run.long_output:
        keys.append(RunOutput.key_of(run.guild_id, run.id))
    return keys + Delivery.keys_of(run)


def _view(loaded: Loaded, run: Run) -> RunView:
    definition = loaded.get(Definition, run.guild_id, run.definition_id)
    long = loaded.get(RunOutput, run.guild_id, run.id)
    sent = [
        delivery_view(each) for key in Delivery.keys_of(run) if (each := loaded.at(Delivery, key))
    ]
    told = loaded.get(RunInput, run.guild_id, run.id)
    agent_id = None if definition and definition.owner else run.agent_id
    return RunView(
        **run.fields_of(RunView)
        | {"agent_id": agent_id, "output": long.text if long else run.output, "deliveries": sent},
        late_ms=run.late_ms,
        description=definition.title if definition else None,
        instruction=definition.instruction if definition else None,
        instruction_hash=definition.instruction_hash if definition else None,
        message=message_for(run, definition, told),
        parent_run_id=told.parent_run_id if told else None,
        output_truncated=bool(long and long.truncated),
    )
