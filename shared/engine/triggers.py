"""Which of a guild's triggers an event is for, and whether each can take it."""

from dataclasses import dataclass

from shared.engine.scenes import Scene, keys_for, scene_in
from shared.rules.events import (
    MOST_DEPTH,
    MOST_QUEUED,
    Mismatch,
    Sample,
    Why,
    hears_connection,
    mismatch,
    names_type,
)
from shared.runtime import Runtime
from shared.store.records.changes import Ledger
from shared.store.records.events import TriggerIndex
from shared.store.records.routines import Definition, Routine
from shared.store.transaction import Transaction


@dataclass
class Hearing:
    """A trigger of an event's type. With no `why`, it takes the event."""

    schedule_id: str
    definition: Definition
    why: Why | None = None
    mismatch: Mismatch | None = None
    scene: Scene | None = None
    """Read only for a trigger that the event matches."""


def hearings(rt: Runtime, guild_id: str, event: Sample, depth: int = 0) -> list[Hearing]:
    heard = [
        hearing
        for schedule_id, definition in _triggers(rt, guild_id).items()
        if (hearing := _hearing(schedule_id, definition, event))
    ]
    scenes = scenes_of(rt, guild_id, [each.schedule_id for each in heard if not each.why])
    for hearing in heard:
        if scene := scenes.get(hearing.schedule_id):
            hearing.scene, hearing.why = scene, _why_not(scene, depth)
    return [hearing for hearing in heard if hearing.why or hearing.scene]


def scenes_of(rt: Runtime, guild_id: str, schedule_ids: list[str]) -> dict[str, Scene]:
    """Of those routines that are still there, and whose agents are."""
    routines = rt.store.get_many(Routine, guild_id, schedule_ids).values()
    loaded = rt.store.load(key for routine in routines for key in keys_for(routine))
    scenes = {routine.id: scene_in(rt, loaded, routine) for routine in routines}
    return {name: scene for name, scene in scenes.items() if scene.guild and scene.agent}


def _hearing(schedule_id: str, definition: Definition, event: Sample) -> Hearing | None:
    trigger = definition.cadence.event
    if not trigger or not names_type(trigger, event.type):
        return None
    if not hears_connection(trigger, event):
        return Hearing(schedule_id, definition, Why.CONNECTION)
    differs = mismatch(trigger.filter or {}, event.payload)
    return Hearing(schedule_id, definition, Why.FILTER if differs else None, differs)


def _why_not(scene: Scene, depth: int) -> Why | None:
    routine = scene.routine
    bars = {
        Why.GUILD_OFF: scene.guild and not scene.guild.routines_enabled,
        Why.PAUSED: scene.on_hold or (routine and routine.paused),
        Why.AGENT_ARCHIVED: scene.agent and scene.agent.archived,
        Why.ENDED: routine and routine.ended,
        Why.TOO_DEEP: depth > MOST_DEPTH,
        Why.QUEUE_FULL: routine and routine.queued >= MOST_QUEUED,
    }
    return next((why for why, holds in bars.items() if holds), None)


def _triggers(rt: Runtime, guild_id: str) -> dict[str, Definition]:
    """Only an edit changes them, and each edit counts in the ledger, which is read first."""
    keys = Ledger.key_of(guild_id, "ledger"), TriggerIndex.key_of(guild_id, "triggers")
    loaded = rt.store.load(keys)
    ledger, index = loaded.at(Ledger, keys[0]), loaded.at(TriggerIndex, keys[1])
    if not ledger:
        return {}
    if not index or index.changes != ledger.changes:
        index = _indexed_afresh(rt, ledger)
    definitions = rt.store.get_many(Definition, guild_id, index.definition_ids.values())
    return {
        name: definitions[each]
        for name, each in index.definition_ids.items()
        if each in definitions
    }


def _indexed_afresh(rt: Runtime, ledger: Ledger) -> TriggerIndex:
    routines = sorted(rt.store.query(Routine, ledger.guild_id), key=lambda each: each.created_at)
    unplanned = {each.id: each.definition_id for each in routines if not each.plan.next_run_at}
    definitions = rt.store.get_many(Definition, ledger.guild_id, unplanned.values())
    on_events = {name for name, definition in definitions.items() if definition.cadence.event}
    index = TriggerIndex(
        guild_id=ledger.guild_id,
        id="triggers",
        changes=ledger.changes,
        definition_ids={name: each for name, each in unplanned.items() if each in on_events},
    )
    tx = Transaction()
    tx.overwrite(index)
    tx.check(ledger)
    rt.commit(tx)
    return index
