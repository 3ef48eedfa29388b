"""The breaker: pause everything of one agent, or of the guild, at once."""

from typing import Annotated

from pydantic import Field, StrictBool

from shared.engine.batching import Revision, plan_batch
from shared.engine.edits import Edit
from shared.engine.flights import has_runs_elsewhere, runs_in_flight
from shared.engine.revising import with_pause
from shared.operations.access import operated_agent, operated_guild, visible_guild
from shared.operations.batches import finish_batch
from shared.operations.callers import Caller
from shared.operations.editing import create
from shared.operations.schedules import entries_in
from shared.rules.english import counted
from shared.rules.errors import Conflict, Invalid, NotFound, TooMany, Unavailable
from shared.rules.ids import guild_of
from shared.rules.model import Id, Model
from shared.rules.runs import Status
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Entry
from shared.telemetry import logger
from shared.views.batches import BatchView, BreakerPreview, PauseWarning, batch_view

MOST_AT_ONCE = 500


class Scope(Model):
    agent_id: Id | None = None
    """Null for the whole guild."""


class Breaker(Scope):
    confirm: Annotated[str, Field(max_length=64)] | None = None
    """The word PAUSE, for the whole guild."""
    dry_run: StrictBool = False


def preview_breaker(caller: Caller, guild_id: str, given: Scope) -> BreakerPreview:
    """What the breaker would pause and what it would leave to finish. Nothing is written."""
    entries = _to_pause(caller, _scope(caller, guild_id, given))
    definitions = [entry.definition for entry in entries]
    runs = runs_in_flight(caller.rt, guild_id, given.agent_id)
    going = [
        run.id
        for run in runs
        if run.status is Status.RUNNING or run.under_way or not run.trigger.unattended
    ]
    return BreakerPreview(
        count=len(entries),
        agents=len({routine.agent_id for routine, definition in entries if not definition.owner}),
        heartbeats=sum(each.source == "heartbeat" for each in definitions),
        triggers=sum(each.cadence.event is not None for each in definitions),
        jobs=sum(each.owner is not None for each in definitions),
        pause_warnings=[
            PauseWarning(schedule_id=routine.id, name=definition.title, warning=warning)
            for routine, definition in entries
            if (warning := definition.pause_warning)
        ],
        in_flight=len(going),
        run_ids=going,
        unstarted=len(runs) - len(going),
        detail=f"This pauses {counted(len(entries), 'routine')} and deletes nothing. Runs in "
        f"flight ({len(going)}) are not cancelled: they finish. It can be undone for 15 minutes.",
    )


def trip_breaker(caller: Caller, guild_id: str, given: Breaker) -> BatchView:
    """Once this returns, nothing in the scope starts, even if the pausing is not all done."""

    def work(edit: Edit) -> BatchView:
        scope = _scope(caller, guild_id, given)
        revisions = [Revision(e, with_pause(e, "breaker")) for e in _to_pause(caller, scope)]
        summary = f'Paused {counted(len(revisions), "routine")} of "{scope.name}" with the breaker'
        batch = plan_batch(edit, "breaker", revisions, summary, given.agent_id)
        edit.tx.put(scope.but(halt=batch.id))
        return batch_view(batch)

    unfinished = _scope(caller, guild_id, given).halt
    if not given.agent_id and (given.confirm or "").strip() != "PAUSE":
        raise Invalid(
            'To pause the whole guild, send confirm: "PAUSE". For one agent, send its agent_id.',
            code="confirmation-required",
            field="confirm",
        )
    if unfinished:
        finish_batch(caller.rt, unfinished)
    staged = create(caller, guild_id, BatchView, work)
    try:
        return BatchView.showing(finish_batch(caller.rt, staged.id))
    except (Unavailable, TooMany):
        if given.agent_id and has_runs_elsewhere(caller.rt, guild_id, given.agent_id):
            raise
        logger.exception("batch_left_unfinished", batch_id=staged.id)
        return staged


def _scope(caller: Caller, guild_id: str, given: Scope) -> Guild | Agent:
    if not given.agent_id:
        return operated_guild(caller, guild_id)
    visible_guild(caller, guild_id)
    if guild_of(given.agent_id) != guild_id:
        raise NotFound("agent")
    return operated_agent(caller, given.agent_id)[1]


def _to_pause(caller: Caller, scope: Guild | Agent) -> list[Entry]:
    agent_id = scope.id if isinstance(scope, Agent) else None
    entries = [
        entry
        for entry in entries_in(caller.rt.store, scope.guild_id, agent_id)
        if not entry.routine.paused and _may_fire_again(entry)
    ]
    if len(entries) > MOST_AT_ONCE:
        raise Conflict(
            f"The breaker pauses up to {MOST_AT_ONCE} routines, and this would be {len(entries)}. "
            "Use it on one agent at a time, or switch the guild's routines off.",
            code="limit-reached",
        )
    return entries


def _may_fire_again(entry: Entry) -> bool:
    """The last of `max_runs` is given back if it ends before its agent is called."""
    routine, definition = entry
    return not routine.ended or bool(routine.active_run_id and definition.cadence.max_runs)
