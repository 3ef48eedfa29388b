"""Adding, changing and removing a routine, whoever does it."""

from datetime import datetime, timedelta

from pydantic import JsonValue

from shared.engine.edits import Edit
from shared.engine.expectations import expect_success
from shared.engine.health import examined, tell_of_change, with_plan
from shared.engine.quiet import stretch_of
from shared.engine.repair_notices import note_deletion
from shared.rules.cadence import Cadence, label_of
from shared.rules.english import listed
from shared.rules.ids import new_id
from shared.rules.planning import Position, plan_from, plan_modified
from shared.rules.timings.base import LEAST_GAP
from shared.store.records.hooks import HookState
from shared.store.records.routines import Definition, Entry, Era, PauseCause, Routine

ACTIONS_A_REVISION = 6
"""The most that one call here adds to a transaction, beside the ledger."""


def add_routine(
    edit: Edit,
    agent_id: str,
    definition: Definition,
    *,
    paused: PauseCause | None = None,
    schedule_id: str | None = None,
) -> Entry:
    definition = edit.tx.overwrite(definition.hashed())
    routine = Routine(
        guild_id=edit.guild_id,
        id=schedule_id or new_id("sch", edit.guild_id),
        agent_id=agent_id,
        definition_id=definition.id,
        created_at=edit.now,
        paused=paused,
    )
    edit.take_room_for(routine)
    routine = examined(edit, Entry(_planned(edit, routine, definition.cadence), definition))
    entry = Entry(edit.tx.put(routine), definition)
    tell_of_change(edit.tx, edit.rt, None, entry, edit.now)
    expect_success(edit.tx, entry)
    edit.log(routine, "created", f'Created "{definition.description}"', after=described(entry))
    return entry


def revise_routine(edit: Edit, before: Entry, after: Entry, *, summary: str | None = None) -> Entry:
    """`after` is `before` with another definition, `paused` or `agent_id`.

    A new timing or a resume plans from now. If nothing differs, nothing is written.
    """
    old, routine, definition = before.routine, after.routine, after.definition.hashed()
    if (definition.id, routine.paused, routine.agent_id) == (
        old.definition_id,
        old.paused,
        old.agent_id,
    ):
        return before
    if definition.id != old.definition_id:
        edit.tx.overwrite(definition)
    now = _now_for(edit, old)
    routine = routine.but(definition_id=definition.id, updated_at=now, edition=old.edition + 1)
    routine = _replanned(edit, before, Entry(routine, definition))
    if (definition.id, routine.agent_id) != (old.definition_id, old.agent_id):
        routine = examined(edit, Entry(routine, definition))
    if routine.paused or routine.agent_id != old.agent_id:
        routine = routine.but(waiter_id=None, held=False)
    if not routine.expires_at and (old.expires_at or routine.agent_id != old.agent_id):
        edit.take_room_for(routine)
    _end_era(edit, old)
    entry = Entry(edit.tx.put(routine), definition)
    tell_of_change(edit.tx, edit.rt, old, entry, edit.now)
    if definition.expect_success_within != before.definition.expect_success_within:
        expect_success(edit.tx, entry)
    action, words = _what_changed(before, entry)
    edit.log(routine, action, summary or words, before=described(before), after=described(entry))
    return entry


def set_paused(edit: Edit, entry: Entry, cause: PauseCause | None) -> Entry:
    """Pause for this cause, or resume. Pausing a paused routine changes nothing."""
    return revise_routine(edit, entry, with_pause(entry, cause))


def with_pause(entry: Entry, cause: PauseCause | None) -> Entry:
    paused = cause and (entry.routine.paused or cause)
    return entry._replace(routine=entry.routine.but(paused=paused))


def remove_routine(edit: Edit, entry: Entry) -> None:
    edit.tx.delete(entry.routine)
    edit.tx.discard(HookState.key_of(edit.guild_id, entry.routine.id))
    _end_era(edit, entry.routine)
    note_deletion(edit.tx, entry.routine, edit.now)
    summary = f'Deleted "{entry.definition.description}"'
    edit.log(entry.routine, "deleted", summary, before=described(entry))


def described(entry: Entry) -> dict[str, JsonValue]:
    """A routine as the change log shows it."""
    routine, definition = entry
    return {
        **definition.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_DESCRIBED),
        **definition.cadence.model_dump(mode="json", exclude_defaults=True),
        "label": label_of(definition.cadence),
        "agent_id": None if definition.owner else routine.agent_id,
        "paused": routine.paused is not None,
    }


_NOT_DESCRIBED = {"id", "guild_id", "cadence"}


def _replanned(edit: Edit, before: Entry, after: Entry) -> Routine:
    old, was = before.routine, before.definition.cadence
    routine, cadence = after.routine, after.definition.cadence
    resumed = bool(old.paused and not routine.paused)
    if resumed:
        failures = 0 if old.paused == "failures" else routine.failures
        routine = routine.but(resumed_at=_now_for(edit, old), failures=failures)
    if cadence.paused_until and cadence.paused_until != was.paused_until:
        # As with any pause, a run that is claimed but has not started must now be cancelled.
        routine = routine.but(resumed_at=_now_for(edit, old) + timedelta.resolution)
    unstretched = stretch_of(before) > 1 and not after.definition.quiet_backoff
    if not cadence.same_slots(was) or ((resumed or unstretched) and not old.ended):
        return _planned(edit, routine, cadence)
    return routine if cadence == was else _planned(edit, routine, cadence, was)


def _planned(edit: Edit, routine: Routine, cadence: Cadence, was: Cadence | None = None) -> Routine:
    """From now, or from where the routine stood if `was` differs in its modifiers alone."""
    if routine.paused == "ended":
        # Only a new registration brings back a job that its owner has ended.
        return routine.but(plan=Position(), ended=True)
    since, rng = _now_for(edit, routine), edit.rt.rng
    if cadence.window and routine.last_run_at:
        since = max(since, routine.last_run_at + LEAST_GAP)
    plan = routine.plan.but(seed=routine.id if cadence.jitter_seconds else "")
    if was:
        plan = plan_modified(was, cadence, plan, now=since, rng=rng)
    else:
        plan = plan_from(cadence, plan, now=since, rng=rng)
    if not was or plan.next_run_at != routine.plan.next_run_at:
        routine = routine.but(expires_at=None, waiter_id=None, held=False)
    return with_plan(routine, cadence, plan, since)


def _now_for(edit: Edit, routine: Routine) -> datetime:
    """Our clock may be behind the one that last fired or changed the routine.

    A slot that has fired must not be planned again, and an era must not end before it began.
    """
    return max(edit.now, routine.changed_at, routine.last_run_at or edit.now)


def _end_era(edit: Edit, routine: Routine) -> None:
    until = _now_for(edit, routine)
    edit.tx.overwrite(
        Era(
            guild_id=routine.guild_id,
            id=f"{Era.id_from(until)}#{routine.id}#{routine.edition}",
            since=routine.changed_at,
            until=until,
            schedule_id=routine.id,
            agent_id=routine.agent_id,
            definition_id=routine.definition_id,
            paused=routine.paused,
            plan=routine.plan,
            expires_at=edit.now + edit.rt.settings.history,
        )
    )


def _what_changed(before: Entry, after: Entry) -> tuple[str, str]:
    if interruption := _interruption(before, after):
        return interruption
    moved = [
        "timing" if name == "cadence" else name.replace("_", " ")
        for name in dict.fromkeys(
            ["cadence", "description", "instruction", *Definition.model_fields]
        )
        if name not in ("id", "version")
        and getattr(before.definition, name) != getattr(after.definition, name)
    ]
    moved += ["agent"] * (before.routine.agent_id != after.routine.agent_id)
    switch = "paused" if after.routine.paused else "resumed"
    title = f'"{after.definition.description}"'
    if not moved:
        return switch, f"{switch.title()} {title}"
    also = f", and {switch} it" * (before.routine.paused != after.routine.paused)
    return "updated", f"Changed the {listed(moved)} of {title}{also}"


def _interruption(before: Entry, after: Entry) -> tuple[str, str] | None:
    """A timed pause or a skip is kept in the cadence, but is not logged as a new timing."""
    was, cadence = before.definition.cadence, after.definition.cadence
    rest = cadence.but(paused_until=was.paused_until, skip_through=was.skip_through)
    same = after.definition.but(id="", version=None, cadence=rest) == before.definition.but(
        id="", version=None
    )
    if cadence == was or not same or before.routine.agent_id != after.routine.agent_id:
        return None
    title = f'"{after.definition.description}"'
    if cadence.paused_until != was.paused_until:
        if cadence.paused_until:
            return "paused", f"Paused {title} until {cadence.paused_until}"
        return (
            ("paused", f"Paused {title}")
            if after.routine.paused
            else ("resumed", f"Resumed {title}")
        )
    if cadence.skip_through:
        return "updated", f"Skipped {title} up to {cadence.skip_through}"
    return "updated", f"Took back the skip of {title}"
