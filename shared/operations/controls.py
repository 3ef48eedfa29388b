"""Duplicating and reassigning a routine, and pausing or resuming many."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from shared.engine.batching import Revision
from shared.engine.budgets import allowances_in
from shared.engine.edits import Edit
from shared.engine.revising import add_routine, revise_routine, with_pause
from shared.engine.scenes import load_scene
from shared.engine.snapshot import resolve_options
from shared.operations.access import (
    entries_of,
    operated_agent,
    operated_routine,
    require_operator,
    visible_guild,
    visible_routine,
)
from shared.operations.allowances import controls_for, refusal_of, require, require_acknowledged
from shared.operations.batches import finish_batch, stage_batch
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.operations.vetting import Saving
from shared.rules.english import counted
from shared.rules.errors import Conflict, NotFound, Refusal
from shared.rules.ids import guild_of
from shared.rules.model import Id, Model
from shared.rules.options import MOST_ROUTINES_A_GUILD
from shared.store.records.agents import Agent
from shared.store.records.routines import Entry, Routine
from shared.views.batches import BatchResult, BatchView, Skip
from shared.views.controls import Panel
from shared.views.schedules import Schedule, schedule_view

_COPY = " (copy)"
_LONGEST_NAME = 200
_LONGEST_DESCRIPTION = 400
_DEPENDS_ON_AGENT = frozenset({"agent_id", "permissions"})


class Reassignment(Model):
    agent_id: Id


class Selection(Model):
    schedule_ids: Annotated[tuple[Id, ...], Field(min_length=1, max_length=MOST_ROUTINES_A_GUILD)]


class PauseSelection(Selection):
    acknowledge: StrictBool = False
    """That the `pause_warning` of each job among them has been read."""


class _Staged(Model):
    batch: BatchView
    skipped: list[Skip]


def get_panel(caller: Caller, agent_id: str | None, schedule_id: str) -> Panel:
    _, agent, entry = visible_routine(caller, schedule_id, agent_id)
    now = caller.rt.clock.now()
    budgets = allowances_in(load_scene(caller.rt, entry.routine), now)
    return Panel(
        controls=controls_for(caller, agent, entry, budgets),
        options=resolve_options(entry.definition, agent, now),
    )


def duplicate(caller: Caller, agent_id: str | None, schedule_id: str) -> Schedule:
    """The copy is paused, has no history, and runs for whoever made it."""

    def work(edit: Edit) -> Schedule:
        guild, agent, entry = operated_routine(caller, schedule_id, agent_id)
        require("duplicate", caller, agent, entry)
        old = entry.definition
        copy = old.but(
            name=_marked(old.title, _LONGEST_NAME),
            description=old.description
            if old.name
            else _marked(old.description, _LONGEST_DESCRIPTION),
            cadence=old.cadence.but(skip_through=None, paused_until=None),
            made_by=caller.actor.person_id,
            made_through=None,
            on_behalf_of=None,
        )
        copy = Saving(edit, caller, guild, agent, None, copy).vetted("routine")
        return schedule_view(add_routine(edit, agent.id, copy, paused="copy"))

    return create(caller, guild_of(schedule_id), Schedule, work)


def reassign(
    caller: Caller, agent_id: str | None, schedule_id: str, given: Reassignment
) -> Schedule:
    """Its next fire stays. A run that it already has stays with the old agent."""

    def work(edit: Edit) -> Entry:
        guild, agent, entry = operated_routine(caller, schedule_id, agent_id)
        require("reassign", caller, agent, entry)
        if guild_of(given.agent_id) != guild.id:
            raise NotFound("agent")
        _, target = operated_agent(caller, given.agent_id)
        if target.archived:
            detail = f'"{target.name}" is archived. Restore it, or choose another agent.'
            raise Conflict(detail, code="agent-archived")
        if target.id == agent.id:
            return entry
        routine, old = entry
        saving = Saving(edit, caller, guild, target, old, old, _DEPENDS_ON_AGENT)
        moved = Entry(routine.but(agent_id=target.id), saving.vetted("routine"))
        summary = f'Moved "{old.description}" from "{agent.name}" to "{target.name}"'
        return revise_routine(edit, entry, moved, summary=summary)

    return schedule_view(change(caller, guild_of(schedule_id), work))


def pause_many(caller: Caller, guild_id: str, given: PauseSelection) -> BatchResult:
    return _switch_many(caller, guild_id, "pause", given, given.acknowledge)


def resume_many(caller: Caller, guild_id: str, given: Selection) -> BatchResult:
    return _switch_many(caller, guild_id, "resume", given, acknowledged=True)


def _switch_many(
    caller: Caller,
    guild_id: str,
    action: Literal["pause", "resume"],
    given: Selection,
    acknowledged: bool,
) -> BatchResult:
    """Those that the control does not apply to are skipped, each with its reason."""

    def work(edit: Edit) -> _Staged:
        visible_guild(caller, guild_id)
        require_operator(caller)
        chosen = _chosen(edit, given)
        revisions, skipped = [], []
        for schedule_id in dict.fromkeys(given.schedule_ids):
            refusal: Refusal | None = NotFound("schedule")
            if schedule_id in chosen:
                agent, entry = chosen[schedule_id]
                refusal = refusal_of(action, caller, agent, entry)
            if refusal:
                skipped.append(
                    Skip(schedule_id=schedule_id, reason=refusal.code, detail=refusal.detail)
                )
            else:
                require_acknowledged(entry, acknowledged)
                after = with_pause(entry, "person") if action == "pause" else _resumed(entry)
                revisions.append(Revision(entry, after))
        summary = f"{action.title()}d {counted(len(revisions), 'routine')}"
        return _Staged(batch=stage_batch(edit, action, revisions, summary), skipped=skipped)

    staged = create(caller, guild_id, _Staged, work)
    result = finish_batch(caller.rt, staged.batch.id)
    return result.but(skipped=staged.skipped + result.skipped)


def _resumed(entry: Entry) -> Entry:
    cadence = entry.definition.cadence.but(paused_until=None)
    return with_pause(entry._replace(definition=entry.definition.but(cadence=cadence)), None)


def _chosen(edit: Edit, given: Selection) -> dict[str, tuple[Agent, Entry]]:
    store = edit.rt.store
    routines = store.get_many(Routine, edit.guild_id, given.schedule_ids).values()
    agents = store.get_many(Agent, edit.guild_id, {routine.agent_id for routine in routines})
    return {
        entry.routine.id: (agent, entry)
        for entry in entries_of(store, [each for each in routines if not each.expired(edit.now)])
        if (agent := agents.get(entry.routine.agent_id)) and not agent.deleted
    }


def _marked(text: str, limit: int) -> str:
    return text[: limit - len(_COPY)].rstrip() + _COPY
