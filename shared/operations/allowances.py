"""Which of the six controls a caller may use on a routine, and why not. Nothing here reads."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal

from shared.engine.budgets import over_budget
from shared.operations.access import require_operator
from shared.operations.callers import Caller
from shared.rules.budgets import Allowance
from shared.rules.errors import Conflict, Refusal
from shared.rules.runs import Reason
from shared.store.records.agents import Agent
from shared.store.records.routines import Entry
from shared.views.controls import Control, Controls

ControlName = Literal["run_now", "pause", "resume", "edit", "duplicate", "reassign"]


def controls_for(
    caller: Caller, agent: Agent, entry: Entry, budgets: Sequence[Allowance] = ()
) -> Controls:
    """`budgets` are the limits that bear on the routine today."""
    refusals = {name: refusal_of(name, caller, agent, entry) for name in _RULES}
    refusals["run_now"] = refusals["run_now"] or _foreseen_bar(entry, budgets)
    warnings = {"pause": entry.definition.pause_warning}
    return Controls(
        **{name: Control.unless(refusal, warnings.get(name)) for name, refusal in refusals.items()}
    )


def require(name: ControlName, caller: Caller, agent: Agent, entry: Entry) -> None:
    if refusal := refusal_of(name, caller, agent, entry):
        raise refusal


def refusal_of(name: ControlName, caller: Caller, agent: Agent, entry: Entry) -> Refusal | None:
    try:
        require_operator(caller, agent.id)
    except Refusal as refusal:
        return refusal
    if entry.routine.paused == "ended":
        return Conflict("Its owner has ended this job. Register a new one.", code="ended")
    return _RULES[name](agent, entry, caller.rt.clock.now())


def require_acknowledged(entry: Entry, acknowledged: bool) -> None:
    """For a pause."""
    if (warning := entry.definition.pause_warning) and not acknowledged:
        raise Conflict(
            f'Before you pause "{entry.definition.title}": {warning} '
            "To go ahead, send acknowledge: true.",
            code="acknowledgement-required",
            schedule_id=entry.routine.id,
            pause_warning=warning,
        )


def _foreseen_bar(entry: Entry, budgets: Sequence[Allowance]) -> Refusal | None:
    """What the gates would say. The control itself asks them, since they may have to read."""
    if spent := next((each for each in budgets if each.state == "spent"), None):
        return Conflict(over_budget(spent), code=Reason.BUDGET)
    if lack := entry.routine.lack:
        return Conflict(lack, code=Reason.NEEDS_REPAIR)
    return None


def _run_now(agent: Agent, entry: Entry, now: datetime) -> Refusal | None:
    routine = entry.routine
    if agent.archived:
        detail = "Its agent is archived. Restore the agent, or reassign the routine."
        return Conflict(detail, code="agent-archived")
    if routine.active_run_id or routine.approval_run_id or routine.queued:
        state = (
            "waiting for approval"
            if routine.approval_run_id
            else "running"
            if routine.active_run_id
            else "queued for its agent"
        )
        return Conflict(
            f"It is already {state}. Let that run finish, or cancel it.",
            code="already-running",
            run_id=routine.approval_run_id or routine.active_run_id,
        )
    return None


def _pause(agent: Agent, entry: Entry, now: datetime) -> Refusal | None:
    routine = entry.routine
    if routine.paused:
        return Conflict("It is paused already.", code="already-paused")
    if routine.ended and not routine.active_run_id:
        return Conflict("It has ended, so there is nothing to pause.", code="ended")
    return None


def _resume(agent: Agent, entry: Entry, now: datetime) -> Refusal | None:
    until = entry.definition.cadence.paused_until
    if entry.routine.paused or (until and now < datetime.fromisoformat(until)):
        return None
    return Conflict("It is not paused.", code="not-paused")


def _edit(agent: Agent, entry: Entry, now: datetime) -> Refusal | None:
    return None


def _authored(agent: Agent, entry: Entry, now: datetime) -> Refusal | None:
    if owner := entry.definition.owner:
        detail = f'This job belongs to "{owner.name}" and has no agent. Manage it there.'
        return Conflict(detail, code="not-authored")
    if entry.definition.source == "heartbeat":
        detail = "A heartbeat belongs to its agent. Give the other agent one of its own."
        return Conflict(detail, code="not-authored")
    return None


def _reassign(agent: Agent, entry: Entry, now: datetime) -> Refusal | None:
    if agent.halt:
        detail = "The breaker is still pausing its agent's routines. Try again in a minute."
        return Conflict(detail, code="halted")
    return _authored(agent, entry, now)


_RULES: dict[ControlName, Callable[[Agent, Entry, datetime], Refusal | None]] = {
    "run_now": _run_now,
    "pause": _pause,
    "resume": _resume,
    "edit": _edit,
    "duplicate": _authored,
    "reassign": _reassign,
}
