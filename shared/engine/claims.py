"""Turning a due routine into a run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from typing import TypeVar

from shared.engine.admission import admit, join_waiters
from shared.engine.broken import put_off_on_error
from shared.engine.closing import Result
from shared.engine.holding import hold, release
from shared.engine.leases import Wake, start
from shared.engine.scenes import Scene, keys_for, scene_in
from shared.engine.snapshot import new_run
from shared.rules.ids import slot_run_id
from shared.rules.planning import LATE, after_a_run, plan_due
from shared.rules.runs import Reason, Status, Trigger
from shared.runtime import Runtime
from shared.store.records.agents import Agent, Waiter
from shared.store.records.routines import Definition, Routine
from shared.store.records.runs import Run
from shared.store.table import Key
from shared.store.transaction import Transaction
from shared.telemetry import count

T = TypeVar("T")
_AT_ONCE = 64
"""The first agents are called while the next are claimed."""
_MOST_ROUNDS = 100
_DROPPED = Result(Status.SKIPPED, Reason.MISSED, "It was over ten minutes late, and set to skip.")


@dataclass(frozen=True)
class Claim:
    """What to write about one due routine."""

    key: Key
    tx: Transaction
    starts: Run | None
    scene: Scene


Commit = Callable[[Runtime, Sequence[Claim]], tuple[list[bool], list[T]]]
"""Writes claims that start runs. Gives which were made, and what is to be carried out."""


class Claiming:
    """The routines that are due at one moment, with their runs prepared ahead of it.

    Those go stale safely: an edit changes a version that they depend on, and a stop is checked
    again before the agent is called. All else is decided afresh.
    """

    def __init__(self, rt: Runtime, keys: Sequence[Key], moment: datetime) -> None:
        self._rt, self._moment = rt, moment
        claims, self._rest = prepare_claims(rt, keys, now=max(moment, rt.clock.now()))
        self._rest += [claim.key for claim in claims if not claim.starts]
        self._ready = [claim for claim in claims if claim.starts]

    @property
    def agents(self) -> list[Agent]:
        """Those that will be called at the moment, unless something changes."""
        return [claim.scene.agent for claim in self._ready if claim.scene.agent]

    def rounds(self, commit: Commit[T]) -> Iterator[list[T]]:
        """Wait for the moment, then claim a few at a time."""
        rt, moment = self._rt, self._moment
        if not rt.clock.wait_until(moment):
            return
        for _ in range(_MOST_ROUNDS):
            while batch := self._ready[:_AT_ONCE]:
                del self._ready[:_AT_ONCE]
                made, begun = commit(rt, batch)
                self._note_lost(batch, made)
                if begun:
                    yield begun
            if not self._rest:
                return
            claims, self._rest = prepare_claims(rt, self._rest, now=rt.clock.now())
            self._ready = [claim for claim in claims if claim.starts]
            others = [claim for claim in claims if not claim.starts]
            self._note_lost(others, rt.commit_each([claim.tx for claim in others]))

    def _note_lost(self, claims: Sequence[Claim], made: Sequence[bool]) -> None:
        self._rest += [claim.key for claim, won in zip(claims, made, strict=True) if not won]


def claim_only(rt: Runtime, claims: Sequence[Claim]) -> tuple[list[bool], list[Run]]:
    """For another invocation to start."""
    made = rt.commit_each([claim.tx for claim in claims])
    return made, [claim.starts for claim in compress(claims, made) if claim.starts]


def claim_and_start(rt: Runtime, claims: Sequence[Claim]) -> tuple[list[bool], list[Wake]]:
    """In one write, for the invocation that will itself call the agents."""
    staged = [(claim.tx, claim.starts) for claim in claims if claim.starts]
    return start(rt, staged, known=[each for claim in claims for each in claim.scene.records])


def prepare_claims(
    rt: Runtime, keys: Sequence[Key], *, now: datetime
) -> tuple[list[Claim], list[Key]]:
    """A claim for each agent's longest-due routine, and the keys that must wait for those."""
    routines = _due_routines(rt, keys, now)
    loaded = rt.store.load(key for routine in routines for key in keys_for(routine))
    claims: dict[str, Claim] = {}
    rest: list[Key] = []
    for routine in routines:
        if routine.agent_id in claims:
            rest.append(routine.key)
            continue
        with put_off_on_error(rt, routine.key):
            tx, scene = Transaction(), scene_in(rt, loaded, routine)
            starts = claim_or_wait(tx, scene, routine, now)
            claims[routine.agent_id] = Claim(routine.key, tx, starts, scene)
    return list(claims.values()), rest


def claim_or_wait(
    tx: Transaction, scene: Scene, routine: Routine, now: datetime, *, its_turn: bool = False
) -> Run | None:
    """Lock the agent, record the run and move the routine on: all three or none.

    None means that no run starts: the agent is busy, or the slot is held, dropped or barred.
    """
    slot = routine.plan.next_run_at or now
    if scene.on_hold or not scene.agent:
        hold(tx, scene, routine)
    elif not scene.definition:
        raise LookupError(f"{routine.id} has lost its definition.")
    elif scene.before_switch_on(slot):
        release(tx, scene, routine, now)
    elif its_turn or (scene.lock.available and not scene.agent.pulls):
        waited = its_turn and not routine.found_late
        run = _claim(tx, scene, routine, scene.definition, now, waited=waited)
        return run if run.status is Status.STARTING else None
    else:
        waiter_id = Waiter.id_for(routine.agent_id, slot, f"{routine.id}#{routine.edition}")
        waiter = Waiter(guild_id=routine.guild_id, id=waiter_id, schedule_id=routine.id)
        join_waiters(tx, scene, waiter, now)
        tx.put(routine.but(waiter_id=waiter_id, found_late=now - slot > LATE))
        tx.reports.append(lambda: count("BusySkips"))
    return None


def _claim(
    tx: Transaction,
    scene: Scene,
    routine: Routine,
    definition: Definition,
    now: datetime,
    *,
    waited: bool,
) -> Run:
    plan = plan_due(definition.cadence, routine.plan, now=now, rng=scene.rt.rng)
    then = after_a_run(definition.cadence, plan.then)
    moved = routine.but(plan=then, waiter_id=None, found_late=False, ended=then.next_run_at is None)
    if definition.cadence.at:
        moved = moved.but(expires_at=now + scene.rt.settings.retention)
    tx.put(moved)
    run = new_run(
        scene,
        slot_run_id(routine.id, plan.slot),
        Trigger.RECOVERY if plan.missed and not waited else Trigger.SCHEDULE,
        plan.slot,
        missed=plan.missed,
        merged_until=plan.until if plan.until != plan.slot else None,
    )
    return admit(tx, scene, run, now, _DROPPED if plan.dropped else None)


def _due_routines(rt: Runtime, keys: Sequence[Key], now: datetime) -> list[Routine]:
    """The index only nominates: these are the routines that really are due, longest first."""
    loaded = rt.store.load(keys)
    due: list[tuple[datetime, int, Routine]] = []
    for place, key in enumerate(dict.fromkeys(keys)):
        with put_off_on_error(rt, key):
            routine = loaded.at(Routine, key)
            if routine and routine.due_at and routine.due_at <= now:
                due.append((routine.due_at, place, routine))
    return [routine for _, _, routine in sorted(due)]
