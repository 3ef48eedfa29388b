"""The transactions of a batch: its plan, each of its parts, and its end."""

from collections.abc import Sequence
from typing import NamedTuple

from shared.engine.chores import CHORE_LEASE
from shared.engine.edits import Edit
from shared.engine.revising import ACTIONS_A_REVISION, revise_routine
from shared.rules.errors import Conflict
from shared.rules.ids import timed_id
from shared.runtime import Runtime
from shared.store.records.agents import Agent
from shared.store.records.batches import Batch, BatchKind, BatchPart, SkipReason, Standing, Step
from shared.store.records.chores import Release
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition, Entry, Routine
from shared.store.table import MOST_ACTIONS
from shared.store.transaction import Transaction

_STEPS_A_PART = (MOST_ACTIONS - 4) // ACTIONS_A_REVISION


class Revision(NamedTuple):
    """`after` is `before` with another definition or `paused`."""

    before: Entry
    after: Entry


def plan_batch(
    edit: Edit,
    action: BatchKind,
    revisions: Sequence[Revision],
    summary: str,
    agent_id: str | None = None,
) -> Batch:
    """Once this is committed the batch will be carried out, whatever becomes of its maker."""
    _store_definitions(edit.rt, revisions)
    batch = Batch(
        guild_id=edit.guild_id,
        id=timed_id("bat", edit.guild_id, edit.now),
        action=action,
        summary=summary,
        agent_id=agent_id,
        agent_ids=tuple(sorted({before.routine.agent_id for before, _ in revisions})),
        count=len(revisions),
        by=edit.actor,
        created_at=edit.now,
        due=edit.now + CHORE_LEASE,
    )
    steps = tuple(
        Step(
            schedule_id=before.routine.id,
            edition=before.routine.edition,
            before=Standing.of(before),
            after=Standing.of(after),
        )
        for before, after in revisions
    )
    for start in range(0, len(steps), _STEPS_A_PART):
        some = steps[start : start + _STEPS_A_PART]
        edit.tx.put(BatchPart(guild_id=batch.guild_id, id=f"{batch.id}#{start:03}", steps=some))
    edit.log(batch, "created", summary, after={"kind": action, "count": len(steps)})
    return edit.tx.put(batch)


def parts_of(rt: Runtime, batch: Batch) -> list[BatchPart]:
    return rt.store.query(BatchPart, batch.guild_id, prefix=f"{batch.id}#")


def is_pending(batch: Batch, part: BatchPart) -> bool:
    return (batch.state, part.state) in {("applying", "waiting"), ("undoing", "applied")}


def advance_part(edit: Edit, batch: Batch, part: BatchPart) -> None:
    """Apply its steps or undo them, as the batch's state asks, and note what became of each."""
    store, guild_id = edit.rt.store, batch.guild_id
    routines = store.get_many(Routine, guild_id, (step.schedule_id for step in part.steps))
    wanted = {side.definition_id for step in part.steps for side in (step.before, step.after)}
    wanted |= {routine.definition_id for routine in routines.values()}
    mover = _Mover(edit, routines, store.get_many(Definition, guild_id, wanted))
    if batch.state == "undoing":
        part = part.but(steps=tuple(map(mover.undo, part.steps)), state="undone")
    else:
        pauses = batch.action in ("breaker", "pause")
        steps = map(mover.pause if pauses else mover.apply, part.steps)
        part = part.but(steps=tuple(steps), state="applied")
    edit.tx.put(part.but(expires_at=edit.now + edit.rt.settings.retention))


def conclude(edit: Edit, batch: Batch) -> tuple[Batch, Release | None]:
    """Mark the batch as finished and lift its halt. Whatever the halt held is then to release."""
    parts = parts_of(edit.rt, batch)
    batch = batch.but(
        state="undone" if batch.state == "undoing" else "applied",
        count=sum(not step.skipped for part in parts for step in part.steps),
        due=None,
        expires_at=edit.now + edit.rt.settings.retention,
    )
    marker = None
    if (scope := halted_by(edit.rt, batch)) is not None:
        edit.tx.put(scope.but(halt=None))
        due = edit.now + CHORE_LEASE
        marker = edit.tx.overwrite(Release(guild_id=batch.guild_id, id=batch.guild_id, due=due))
    return edit.tx.put(batch), marker


def halted_by(rt: Runtime, batch: Batch) -> Guild | Agent | None:
    if batch.action != "breaker":
        return None
    scope: Guild | Agent | None
    if batch.agent_id:
        scope = rt.store.get(Agent, batch.guild_id, batch.agent_id)
    else:
        scope = rt.store.get(Guild, batch.guild_id, batch.guild_id)
    return scope if scope and scope.halt == batch.id else None


class _Mover(NamedTuple):
    edit: Edit
    routines: dict[str, Routine]
    definitions: dict[str, Definition]

    def apply(self, step: Step) -> Step:
        if reason := self._move(step, step.after):
            return step.but(skipped=reason)
        return step.but(edition=self.edit.tx.latest(self.routines[step.schedule_id]).edition)

    def pause(self, step: Step) -> Step:
        """A stop is not called off by an edit that came between the plan and its turn."""
        routine = self.routines.get(step.schedule_id)
        if routine and not routine.paused:
            standing = Standing(definition_id=routine.definition_id)
            after = standing.but(paused=step.after.paused)
            step = step.but(edition=routine.edition, before=standing, after=after)
        return self.apply(step)

    def undo(self, step: Step) -> Step:
        if step.skipped:
            return step
        if reason := self._move(step, step.before):
            return step.but(not_undone=reason)
        if step.after.paused and not step.before.paused:
            self._keep_plan(self.routines[step.schedule_id])
        return step

    def _keep_plan(self, paused: Routine) -> None:
        """A resume plans afresh, which would draw a window again and end a quiet back-off."""
        if paused.plan.next_run_at and paused.plan.next_run_at > self.edit.now:
            self.edit.tx.put(self.edit.tx.latest(paused).but(plan=paused.plan))

    def _move(self, step: Step, to: Standing) -> SkipReason | None:
        if not (routine := self.routines.get(step.schedule_id)):
            return "deleted"
        if routine.edition != step.edition:
            return "changed"
        if routine.expires_at and to.definition_id != routine.definition_id:
            return "ended"
        before = Entry(routine, self.definitions[routine.definition_id])
        after = Entry(routine.but(paused=to.paused), self.definitions[to.definition_id])
        try:
            revise_routine(self.edit, before, after)
        except Conflict:
            return "limit-reached"
        return None


def _store_definitions(rt: Runtime, revisions: Sequence[Revision]) -> None:
    """They would not fit in the plan's transaction, and one that nothing names does no harm."""
    transactions = []
    for before, after in revisions:
        if (definition := after.definition.hashed()).id != before.definition.id:
            transactions.append(tx := Transaction())
            tx.overwrite(definition)
    if not all(rt.commit_each(transactions)):
        raise Conflict("These routines are being changed by someone else. Try again.")
