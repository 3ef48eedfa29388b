"""A guild's health, and repairing the routines that can never run."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import islice
from random import Random
from typing import Annotated

from pydantic import Field

from shared.engine.batching import Revision
from shared.engine.edits import Edit
from shared.engine.health import recheck, sweep_of
from shared.operations.access import entries_of, require_operator, visible_guild
from shared.operations.batches import finish_batch, stage_batch
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.rules.cadence import label_of
from shared.rules.defects import repaired
from shared.rules.english import counted
from shared.rules.errors import NotFound
from shared.rules.model import Id, Model, digest
from shared.rules.planning import rehearse
from shared.store.records.routines import Entry, Routine
from shared.views.batches import Skip
from shared.views.health import GuildHealth, Repair, Repaired, RepairPreview, RepairSide, health_of

MOST_REPAIRS = 200
_STALE_AFTER = timedelta(hours=48)


class Previewed(Model):
    schedule_id: Id
    token: Id


class Repairs(Model):
    repairs: Annotated[list[Previewed], Field(min_length=1, max_length=MOST_REPAIRS)]


def guild_health(caller: Caller, guild_id: str) -> GuildHealth:
    visible_guild(caller, guild_id)
    store = caller.rt.store
    statuses = Counter(health_of(routine).status for routine in store.query(Routine, guild_id))
    last = sweep_of(store, guild_id)
    checked_at = last.checked_at if last else None
    age = caller.rt.clock.now() - checked_at if checked_at else None
    stale = age is None or age > _STALE_AFTER
    detail = f"{counted(statuses['never-runs'], 'routine')} will never run."
    if stale:
        when = f"was last checked {age.days} days ago" if age else "has never been checked"
        detail += f" Health {when}, so this may be out of date. Check that the ticker is running."
    return GuildHealth(
        checked_at=checked_at,
        stale=stale,
        never_runs=statuses["never-runs"],
        needs_repair=statuses["needs-repair"],
        detail=detail,
    )


def check_health(caller: Caller, guild_id: str) -> GuildHealth:
    """Make the daily sweep now."""
    visible_guild(caller, guild_id)
    require_operator(caller)
    change(caller, guild_id, recheck)
    return guild_health(caller, guild_id)


def preview_repairs(caller: Caller, guild_id: str, schedule_id: str | None = None) -> RepairPreview:
    """What repairing one routine, or all that are flagged, would do. It writes nothing."""
    visible_guild(caller, guild_id)
    store, now = caller.rt.store, caller.rt.clock.now()
    if schedule_id:
        if not (routine := store.get(Routine, guild_id, schedule_id)) or routine.expired(now):
            raise NotFound("schedule")
        routines = [routine]
    else:
        routines = [r for r in store.query(Routine, guild_id) if health_of(r).status != "ok"]
    repairs: list[Repair] = []
    skipped: list[Skip] = []
    for entry in entries_of(store, sorted(routines, key=lambda routine: routine.created_at)):
        found = _revision_of(entry, now)
        if isinstance(found, Skip):
            skipped.append(found)
        elif len(repairs) < MOST_REPAIRS:
            repairs.append(_shown(found, now))
        else:
            detail = f"One repair takes {MOST_REPAIRS} routines. Apply it, then repair again."
            skipped.append(Skip(schedule_id=entry.routine.id, reason="over-limit", detail=detail))
    return RepairPreview(repairs=repairs, skipped=skipped)


def apply_repairs(caller: Caller, guild_id: str, given: Repairs) -> Repaired:
    """Make each previewed repair whose before and after still hold."""
    tokens = {each.schedule_id: each.token for each in given.repairs}

    def work(edit: Edit) -> Repaired:
        visible_guild(caller, guild_id)
        require_operator(caller)
        store = caller.rt.store
        routines = list(store.get_many(Routine, guild_id, tokens).values())
        entries = {entry.routine.id: entry for entry in entries_of(store, routines)}
        found = [
            _still_holding(caller, name, entries.get(name), token, edit.now)
            for name, token in tokens.items()
        ]
        revisions = [each for each in found if isinstance(each, Revision)]
        skipped = [each for each in found if isinstance(each, Skip)]
        summary = f"Repaired {counted(len(revisions), 'routine')}"
        batch_id = stage_batch(edit, "repair", revisions, summary).id if revisions else None
        return Repaired(id=batch_id, count=0, schedule_ids=[], skipped=skipped, undo_until=None)

    staged = create(caller, guild_id, Repaired, work)
    if not staged.id:
        return staged
    result = finish_batch(caller.rt, staged.id)
    return Repaired.showing(result, skipped=staged.skipped + result.skipped)


def _still_holding(
    caller: Caller, schedule_id: str, entry: Entry | None, token: str, now: datetime
) -> Revision | Skip:
    if not entry:
        return Skip.because(schedule_id, "deleted")
    if not caller.may_change(entry.routine.agent_id):
        detail = "Its agent is not one that you may change. Ask one of its operators."
        return Skip(schedule_id=schedule_id, reason="forbidden", detail=detail)
    found = _revision_of(entry, now)
    if isinstance(found, Revision) and _token(found) == token:
        return found
    detail = "It, or its repair, has changed since the preview. Preview it again."
    return Skip(schedule_id=schedule_id, reason="changed", detail=detail)


def _revision_of(entry: Entry, now: datetime) -> Revision | Skip:
    routine, definition = entry
    health = health_of(routine)
    automatic = health.repair == "automatic"
    if automatic and (cadence := repaired(definition.cadence, now=now, runs=routine.plan.runs)):
        return Revision(entry, Entry(routine, definition.but(cadence=cadence)))
    detail = health.detail or "Nothing is wrong with it."
    return Skip(schedule_id=routine.id, reason=health.reason or health.status, detail=detail)


def _token(revision: Revision) -> str:
    routine, after = revision.before.routine, revision.after.definition.hashed()
    return digest(f"{routine.id} {routine.edition} {after.id}")[:20]


def _shown(revision: Revision, now: datetime) -> Repair:
    routine, definition = revision.before
    old, new = definition.cadence, revision.after.definition.cadence
    slots = list(islice(rehearse(new, now=now, rng=Random(routine.id)), 3))
    return Repair(
        **health_of(routine).fields_of(Repair),
        schedule_id=routine.id,
        agent_id=None if definition.owner else routine.agent_id,
        description=definition.description,
        before=RepairSide(label=label_of(old), timing=old, next=[]),
        after=RepairSide(label=label_of(new), timing=new, next=slots),
        token=_token(revision),
    )
