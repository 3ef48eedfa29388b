"""Adding, changing and removing a routine, whoever does it."""

from pydantic import JsonValue

from shared.engine.edits import Edit
from shared.rules.cadence import label_of
from shared.rules.ids import new_id
from shared.rules.planning import plan_from
from shared.rules.timings.base import listed
from shared.store.records.routines import Definition, Entry, Era, PauseCause, Routine

ACTIONS_A_REVISION = 4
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
    entry = Entry(edit.tx.put(_planned(edit, routine, definition)), definition)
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
    routine = routine.but(definition_id=definition.id, updated_at=edit.now, edition=old.edition + 1)
    resumed = bool(old.paused and not routine.paused)
    if resumed:
        routine = routine.but(resumed_at=edit.now)
    if definition.cadence != before.definition.cadence or (resumed and not old.ended):
        routine = _planned(edit, routine, definition)
    if routine.paused or routine.agent_id != old.agent_id:
        routine = routine.but(waiter_id=None, held=False)
    if not routine.expires_at and (old.expires_at or routine.agent_id != old.agent_id):
        edit.take_room_for(routine)
    _end_era(edit, old)
    entry = Entry(edit.tx.put(routine), definition)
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
    _end_era(edit, entry.routine)
    summary = f'Deleted "{entry.definition.description}"'
    edit.log(entry.routine, "deleted", summary, before=described(entry))


def described(entry: Entry) -> dict[str, JsonValue]:
    """A routine as the change log shows it."""
    routine, definition = entry
    return {
        **definition.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_DESCRIBED),
        **definition.cadence.model_dump(mode="json", exclude_defaults=True),
        "label": label_of(definition.cadence),
        "agent_id": routine.agent_id,
        "paused": routine.paused is not None,
    }


_NOT_DESCRIBED = {"id", "guild_id", "cadence"}


def _planned(edit: Edit, routine: Routine, definition: Definition) -> Routine:
    # Our clock may be behind the ticker's, and a slot that has fired must not be planned again.
    since = max(edit.now, routine.last_run_at or edit.now)
    plan = plan_from(definition.cadence, routine.plan, now=since, rng=edit.rt.rng)
    ended = plan.next_run_at is None and not definition.cadence.event
    return routine.but(plan=plan, ended=ended, expires_at=None, waiter_id=None, held=False)


def _end_era(edit: Edit, routine: Routine) -> None:
    edit.tx.overwrite(
        Era(
            guild_id=routine.guild_id,
            id=f"{Era.id_from(edit.now)}#{routine.id}#{routine.edition}",
            since=routine.changed_at,
            until=edit.now,
            schedule_id=routine.id,
            agent_id=routine.agent_id,
            definition_id=routine.definition_id,
            paused=routine.paused,
            expires_at=edit.now + edit.rt.settings.history,
        )
    )


def _what_changed(before: Entry, after: Entry) -> tuple[str, str]:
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
