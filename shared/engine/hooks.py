"""What a run's hooks are told, and writing what they answer."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import JsonValue

from shared.engine.occurrences import occurrence_key
from shared.engine.remembering import memory_of
from shared.engine.scenes import Scene
from shared.rules.hooks import Prepared
from shared.rules.zones import iso
from shared.store.records.guilds import Person
from shared.store.records.hooks import HookState, HookSteps, Lifecycle
from shared.store.records.runs import Run, RunInput
from shared.store.transaction import Transaction

_LONGEST_RUN = timedelta(days=30)
"""With all of its waits for approval."""


@dataclass(frozen=True)
class Hooks:
    """All that is stored of one run's hooks."""

    lifecycle: Lifecycle | None
    steps: HookSteps
    state: HookState | None
    principal: Person | None

    def advance(self, tx: Transaction, scene: Scene, run: Run, value: JsonValue) -> None:
        """Keep the state of a run that succeeded, unless a later run's is there already."""
        if not scene.routine or not run.started_at:
            return
        blank = HookState(guild_id=run.guild_id, id=scene.routine.id, as_of=run.started_at)
        state = self.state or blank
        if state.as_of <= run.started_at:
            tx.put(
                state.but(value=value, as_of=run.started_at, expires_at=scene.routine.expires_at)
            )


def lifecycle_name(scene: Scene, run: Run) -> str | None:
    """Hooks are for a routine's own runs, and not for the talk that may follow one."""
    return scene.definition.lifecycle if scene.definition and run.schedule_id else None


def load_hooks(scene: Scene, run: Run, name: str) -> Hooks:
    guild_id, store = run.guild_id, scene.rt.store
    person_id = run.person_id or (scene.definition.made_by if scene.definition else None)
    keys = [Lifecycle.key_named(guild_id, name), HookSteps.key_of(guild_id, run.id)]
    for kind, record_id in ((HookState, run.schedule_id), (Person, person_id)):
        keys += [kind.key_of(guild_id, record_id)] if record_id else []
    loaded = store.load(keys)
    expires_at = scene.rt.clock.now() + scene.rt.settings.retention + _LONGEST_RUN
    return Hooks(
        loaded.at(Lifecycle, keys[0]),
        loaded.at(HookSteps, keys[1])
        or HookSteps(guild_id=guild_id, id=run.id, expires_at=expires_at),
        loaded.get(HookState, guild_id, run.schedule_id),
        loaded.get(Person, guild_id, person_id),
    )


def hook_data(scene: Scene, run: Run, hooks: Hooks) -> dict[str, JsonValue]:
    """What both hooks are told."""
    person, definition = hooks.principal, scene.definition
    return {
        "run_id": run.id,
        "guild_id": run.guild_id,
        "agent_id": None if scene.agent and scene.agent.job else run.agent_id,
        "schedule_id": run.schedule_id,
        "routine": definition.title if definition else None,
        "instruction": definition.instruction if definition else None,
        "trigger": run.trigger.value,
        "scheduled_for": iso(run.scheduled_for),
        "event": scene.input.event if scene.input else None,
        "previous_run_at": iso(run.previous_run_at) if run.previous_run_at else None,
        "previous_success_at": iso(run.previous_success_at) if run.previous_success_at else None,
        "principal": {"id": person.id, "name": person.name, "role": person.role}
        if person
        else {"id": None, "name": "Admin", "role": "admin"},
        "memory": memory_of(scene.rt, scene.agent) if scene.agent else None,
        "idempotency_key": occurrence_key(scene, run),
        "state": hooks.state.value if hooks.state else None,
    }


@dataclass(frozen=True)
class PrepareDone:
    """Recorded before the agent is called, so that no later attempt prepares again."""

    steps: HookSteps
    answer: Prepared

    def told(self, scene: Scene, run: Run) -> RunInput | None:
        """The run's input, with the context."""
        if self.answer.context is None:
            return scene.input
        blank = RunInput(guild_id=run.guild_id, id=run.id, expires_at=self.steps.expires_at)
        return (scene.input or blank).but(context=self.answer.context)

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        has_state = "state" in self.answer.model_fields_set
        tx.overwrite(self.steps.but(prepared=True, has_state=has_state, state=self.answer.state))
        if self.answer.context is not None and (told := self.told(scene, run)):
            tx.overwrite(told)
            run = run.but(has_input=True)
        return tx.put(run)
