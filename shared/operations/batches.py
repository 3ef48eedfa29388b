"""Changing more routines than fit in a transaction, and taking that back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from shared.engine.batching import (
    Revision,
    advance_part,
    conclude,
    halted_by,
    is_pending,
    parts_of,
    plan_batch,
)
from shared.engine.chores import CHORE_LEASE
from shared.engine.edits import Edit
from shared.engine.flights import cancel_strays
from shared.engine.holding import release_guild
from shared.operations.access import require_operator, visible_guild
from shared.operations.callers import Caller, admin
from shared.operations.editing import change
from shared.rules.errors import Conflict, NotFound
from shared.rules.ids import first_id_at, guild_of
from shared.runtime import Runtime
from shared.store.records.batches import Batch, BatchKind, BatchPart
from shared.store.records.chores import Release
from shared.store.table import Key
from shared.views.batches import UNDO_WINDOW, BatchResult, BatchView, Skip, Undone, batch_view


def stage_batch(
    edit: Edit, kind: BatchKind, revisions: Sequence[Revision], summary: str
) -> BatchView:
    """Stage the plan of a batch. Pass its id to `finish_batch` once the edit is committed."""
    return batch_view(plan_batch(edit, kind, revisions, summary))


def finish_batch(rt: Runtime, batch_id: str) -> BatchResult:
    """Do whatever is left of a batch or of its undoing. Several may do this at once."""
    batch = _stored(rt, guild_of(batch_id), batch_id)
    if batch.due:
        batch = _carry_out(rt, batch)
    return result_of(rt, batch)


def result_of(rt: Runtime, batch: Batch) -> BatchResult:
    steps = [step for part in parts_of(rt, batch) for step in part.steps]
    return BatchResult.showing(
        batch_view(batch),
        schedule_ids=[step.schedule_id for step in steps if not step.skipped],
        skipped=[Skip.because(step.schedule_id, step.skipped) for step in steps if step.skipped],
    )


def get_batch(caller: Caller, guild_id: str, batch_id: str) -> BatchResult:
    visible_guild(caller, guild_id, "batch")
    return result_of(caller.rt, _stored(caller.rt, guild_id, batch_id))


def list_undoable(caller: Caller, guild_id: str) -> list[BatchView]:
    """The batches that can still be undone, newest first."""
    visible_guild(caller, guild_id)
    now = caller.rt.clock.now()
    since = first_id_at("bat", guild_id, now - UNDO_WINDOW)
    batches = caller.rt.store.query(Batch, guild_id, after=since, descending=True)
    return [batch_view(batch) for batch in batches if batch.count and not batch.undone_by]


def undo_batch(caller: Caller, guild_id: str, batch_id: str) -> Undone:
    """Put back each routine that nobody has changed since. Once, and within 15 minutes."""
    rt = caller.rt

    def work(edit: Edit) -> None:
        batch = _undoable(caller, guild_id, batch_id)
        if batch.state == "applied":
            due = edit.now + CHORE_LEASE
            edit.tx.put(batch.but(state="undoing", undone_by=edit.actor, due=due, expires_at=None))
            edit.log(batch, "undone", f"Undid: {batch.summary}", before={"count": batch.count})

    if (batch := _undoable(caller, guild_id, batch_id)).state == "applying":
        finish_batch(rt, batch_id)
    change(caller, guild_id, work)
    finish_batch(rt, batch_id)
    steps = [step for part in parts_of(rt, batch) for step in part.steps if not step.skipped]
    skipped = [Skip.because(step.schedule_id, step.not_undone) for step in steps if step.not_undone]
    return Undone(restored=len(steps) - len(skipped), skipped=skipped)


def _undoable(caller: Caller, guild_id: str, batch_id: str) -> Batch:
    visible_guild(caller, guild_id, "batch")
    batch = _stored(caller.rt, guild_id, batch_id)
    for agent_id in (batch.agent_id, *batch.agent_ids):
        require_operator(caller, agent_id)
    if batch.state == "undone":
        raise Conflict("This has been undone already.", code="already-undone")
    if not batch.undone_by and caller.rt.clock.now() > batch.created_at + UNDO_WINDOW:
        detail = "The 15 minutes to undo this are over. Resume or edit the routines that you want."
        raise Conflict(detail, code="undo-expired")
    return batch


def _stored(rt: Runtime, guild_id: str, batch_id: str) -> Batch:
    batch = rt.store.get(Batch, guild_id, batch_id)
    if not batch or batch.expired(rt.clock.now()):
        raise NotFound("batch")
    return batch


def _carry_out(rt: Runtime, batch: Batch) -> Batch:
    maker = replace(admin(rt), actor=batch.undone_by or batch.by)

    def advance(key: Key, edit: Edit) -> None:
        if (part := rt.store.at(BatchPart, key)) and is_pending(batch, part):
            advance_part(edit, batch, part)

    def end(edit: Edit) -> tuple[Batch, Release | None]:
        latest = _stored(rt, batch.guild_id, batch.id)
        return conclude(edit, latest) if latest.state == batch.state else (latest, None)

    for part in parts_of(rt, batch):
        if is_pending(batch, part):
            change(maker, batch.guild_id, partial(advance, part.key))
    if halted_by(rt, batch):
        cancel_strays(rt, batch.guild_id, batch.agent_id)
    ended, marker = change(maker, batch.guild_id, end)
    if marker:
        release_guild(rt, marker)
    return ended
