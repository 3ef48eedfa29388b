"""Routines that come due while their guild or agent is stopped."""

from datetime import datetime

from shared.engine.one_offs import report_missed
from shared.engine.scenes import Scene, keys_for, scene_in
from shared.rules.planning import plan_from
from shared.rules.runs import Reason, Status
from shared.runtime import Runtime, races
from shared.store.records.chores import Release
from shared.store.records.routines import Routine
from shared.store.transaction import Transaction

_SWITCHED_OFF = "The guild's routines were switched off."


def hold(tx: Transaction, scene: Scene, routine: Routine) -> None:
    """Take the routine out of the due index, so that it slows no pass.

    The checks fail this if the stop was lifted meanwhile, when no release would find it.
    """
    tx.put(routine.but(held=True, waiter_id=None))
    for record in filter(None, (scene.guild, scene.agent)):
        tx.check(record)
    if scene.guild and not scene.guild.routines_enabled:
        report_missed(tx, scene, routine, _SWITCHED_OFF)


def release(tx: Transaction, scene: Scene, routine: Routine, now: datetime) -> None:
    """Put the routine back, less any slot from before the guild was last switched on."""
    routine = routine.but(held=False)
    if _missed(scene, routine) and scene.definition and scene.guild:
        since = scene.guild.enabled_at or now
        plan = plan_from(scene.definition.cadence, routine.plan, now=since, rng=scene.rt.rng)
        routine = routine.but(plan=plan, waiter_id=None)
        if plan.next_run_at is None:
            routine = routine.but(
                ended=True, last_status=Status.SKIPPED, last_reason=Reason.GUILD_OFF
            )
            report_missed(tx, scene, routine, _SWITCHED_OFF)
            if scene.definition.cadence.at:
                routine = routine.but(expires_at=now + scene.rt.settings.retention)
    tx.put(routine)


def release_guild(rt: Runtime, marker: Release) -> None:
    """Release every routine that is no longer stopped, then delete the marker."""
    for _ in races():
        now = rt.clock.now()
        routines = [
            routine
            for routine in rt.store.query(Routine, marker.guild_id)
            # A ticker whose clock is ahead of ours may have held one that is not yet due here.
            if not routine.paused and (routine.held or _overdue(routine, now))
        ]
        loaded = rt.store.load(key for routine in routines for key in keys_for(routine))
        transactions = []
        for routine in routines:
            scene = scene_in(rt, loaded, routine)
            if not scene.on_hold and (routine.held or _missed(scene, routine)):
                transactions.append(tx := Transaction())
                release(tx, scene, routine, now)
        if all(rt.commit_each(transactions)):
            break
    tx = Transaction()
    tx.delete(marker)
    rt.commit(tx)


def _missed(scene: Scene, routine: Routine) -> bool:
    slot = routine.plan.next_run_at
    return slot is not None and scene.before_switch_on(slot)


def _overdue(routine: Routine, now: datetime) -> bool:
    return routine.plan.next_run_at is not None and routine.plan.next_run_at <= now
