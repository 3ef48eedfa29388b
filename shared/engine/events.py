"""Taking in an event: its id, its runs and its entry in the list, together or not at all."""

from datetime import datetime

from shared.engine.admission import enqueue
from shared.engine.chores import CHORE_LEASE
from shared.engine.scenes import Scene
from shared.engine.snapshot import new_run
from shared.engine.triggers import Hearing, hearings, scenes_of
from shared.rules.errors import TooMany
from shared.rules.events import MOST_QUEUED, Event, Why
from shared.rules.ids import timed_id
from shared.rules.model import digest
from shared.rules.runs import Trigger
from shared.runtime import Runtime, races
from shared.store.records.events import (
    Arrival,
    FanOut,
    Occurrence,
    Reservation,
    RunEnded,
    TriggerVerdict,
)
from shared.store.records.runs import RunInput
from shared.store.table import Key
from shared.store.transaction import Transaction

_RUNS_A_COMMIT = 12
"""Each has its own copy of a payload of up to 256 KB, and a commit takes 4 MB."""
_MOST_VERDICTS = 100
_UNMATCHED = (Why.CONNECTION, Why.FILTER)


def receive(
    rt: Runtime, guild_id: str, event: Event, *, redeliverable: bool = False
) -> tuple[str, ...]:
    """The runs that the event started, now or when its id was seen before.

    A full queue holds up no other trigger. The refusal is raised once those have their runs, and
    sending the event again gives the rest theirs. A `redeliverable` event, whose sender cannot
    choose another id, uses up its id only by starting a run.
    """
    for _ in races():
        now, tx = rt.clock.now(), Transaction()
        stored = rt.store.get(Reservation, guild_id, _key_of(event))
        known = stored if stored and not stored.expired(now) else None
        if known and not known.owed:
            return known.run_ids
        occurrence, heard = Occurrence(event=event, at=now), hearings(rt, guild_id, event)
        heard = [each for each in heard if not known or each.schedule_id in known.owed]
        full = [each for each in heard if each.why is Why.QUEUE_FULL]
        run_ids = (known.run_ids if known else ()) + tuple(
            _run_id(occurrence, guild_id, each.schedule_id) for each in heard if not each.why
        )
        if run_ids or not (full or redeliverable):
            reservation = Reservation(
                guild_id=guild_id,
                id=_key_of(event),
                version=stored.version if stored else None,
                run_ids=run_ids,
                owed=tuple(each.schedule_id for each in full),
                expires_at=now + rt.settings.retention,
            )
            tx.put(reservation)
        rest = _accept(tx, rt, guild_id, occurrence, heard)
        if rt.commit(tx):
            break
    if rest:
        fan_out(rt, rest.key)
    if full:
        raise _turned_away(full[0], run_ids)
    return run_ids


def offer_outcome(rt: Runtime, key: Key) -> None:
    """A routine does not follow its own runs. An outcome that nothing matches is not listed."""
    rest = None
    for _ in races():
        if not (ended := rt.store.at(RunEnded, key)):
            return
        occurrence, tx = ended.occurrence.but(at=rt.clock.now()), Transaction()
        payload = occurrence.event.payload
        own = payload.get("schedule_id") if isinstance(payload, dict) else None
        heard = hearings(rt, ended.guild_id, occurrence.event, occurrence.depth)
        heard = [each for each in heard if each.schedule_id != own and each.scene]
        tx.delete(ended)
        rest = _accept(tx, rt, ended.guild_id, occurrence, heard) if heard else None
        if rt.commit(tx):
            break
    if rest:
        fan_out(rt, rest.key)


def fan_out(rt: Runtime, key: Key) -> None:
    """Queue the runs that an accepted event still owes. It can stop anywhere and go on later."""
    while True:
        for _ in races():
            if not (marker := rt.store.at(FanOut, key)):
                return
            tx, now = Transaction(), rt.clock.now()
            some, rest = marker.schedule_ids[:_RUNS_A_COMMIT], marker.schedule_ids[_RUNS_A_COMMIT:]
            for schedule_id, scene in scenes_of(rt, marker.guild_id, list(some)).items():
                _queue(tx, scene, schedule_id, marker.occurrence, now)
            if rest:
                tx.put(marker.but(schedule_ids=rest, due=now + CHORE_LEASE))
            else:
                tx.delete(marker)
            if rt.commit(tx):
                break


def _accept(
    tx: Transaction, rt: Runtime, guild_id: str, occurrence: Occurrence, heard: list[Hearing]
) -> FanOut | None:
    tx.put(_arrival(rt, guild_id, occurrence, heard))
    takers = [(each.schedule_id, each.scene) for each in heard if each.scene and not each.why]
    for schedule_id, scene in takers[:_RUNS_A_COMMIT]:
        _queue(tx, scene, schedule_id, occurrence, occurrence.at)
    if not (rest := tuple(schedule_id for schedule_id, _ in takers[_RUNS_A_COMMIT:])):
        return None
    return tx.put(
        FanOut(
            guild_id=guild_id,
            id=timed_id("fan", guild_id, occurrence.at),
            due=occurrence.at + CHORE_LEASE,
            occurrence=occurrence,
            schedule_ids=rest,
        )
    )


def _queue(
    tx: Transaction, scene: Scene, schedule_id: str, occurrence: Occurrence, now: datetime
) -> None:
    run_id = _run_id(occurrence, scene.lock.guild_id, schedule_id)
    run = new_run(scene, run_id, Trigger.EVENT, occurrence.at)
    told = RunInput(
        guild_id=run.guild_id,
        id=run.id,
        event={"id": occurrence.event.id} | occurrence.event.model_dump(exclude_none=True),
        parent_run_id=occurrence.parent_run_id,
        depth=occurrence.depth,
    )
    enqueue(tx, scene, run, now, told)


def _turned_away(full: Hearing, run_ids: tuple[str, ...]) -> TooMany:
    return TooMany(
        f'"{full.definition.title}" has {MOST_QUEUED} events waiting for its agent, and did not '
        "get this one. Send it again later, with the same id: no trigger gets it twice.",
        code=Why.QUEUE_FULL.value,
        runs=run_ids,
    )


def _arrival(rt: Runtime, guild_id: str, occurrence: Occurrence, heard: list[Hearing]) -> Arrival:
    nearest = sorted(heard, key=lambda each: (each.why in _UNMATCHED, each.why is not None))
    return Arrival(
        guild_id=guild_id,
        id=timed_id("evt", guild_id, occurrence.at),
        received_at=occurrence.at,
        event_id=occurrence.event.id,
        type=occurrence.event.type,
        connection=occurrence.event.connection,
        reason=nearest[0].why if nearest else Why.NO_TRIGGER,
        triggers=tuple(
            TriggerVerdict(
                schedule_id=each.schedule_id,
                run_id=None if each.why else _run_id(occurrence, guild_id, each.schedule_id),
                reason=each.why,
                key=each.mismatch.key[:200] if each.mismatch else None,
            )
            for each in nearest[:_MOST_VERDICTS]
        ),
        expires_at=occurrence.at + rt.settings.retention,
    )


def _key_of(event: Event) -> str:
    """Each connection has ids of its own."""
    return digest(f"{(event.connection or '').casefold()}\0{event.id}")[:32]


def _run_id(occurrence: Occurrence, guild_id: str, schedule_id: str) -> str:
    return timed_id("run", guild_id, occurrence.at, schedule_id, _key_of(occurrence.event))
