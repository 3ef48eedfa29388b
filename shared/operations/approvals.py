"""A routine's permissions, and deciding what a run asks."""

from typing import Annotated

from pydantic import Field

from shared.engine.approvals import go_on
from shared.engine.edits import Edit
from shared.engine.permissions import blockage, grant_for
from shared.engine.revising import revise_routine
from shared.engine.scenes import load_scene
from shared.operations.access import (
    operated_agent,
    require_operator,
    routine_of,
    visible_agent,
    visible_run,
)
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.operations.vetting import Saving
from shared.rules.errors import Conflict, NotFound
from shared.rules.ids import guild_of
from shared.rules.model import Id, Model
from shared.rules.runs import Status
from shared.store.records.agents import Agent
from shared.store.records.approvals import Approval, Decision
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition
from shared.store.records.runs import Run
from shared.views.agents import ApprovalView, PermissionsView


class Verdict(Model):
    id: Id | None = None
    """The approval that was read. If the run has since asked for another, this is refused."""
    note: Annotated[str, Field(max_length=2000)] | None = None
    """For the agent."""


def get_approval(caller: Caller, run_id: str) -> ApprovalView:
    run = visible_run(caller, run_id)
    if not (approval := caller.rt.store.get(Approval, run.guild_id, run.id)):
        raise NotFound("approval", "This run has asked for none.")
    return _approval_view(run, approval)


def decide(caller: Caller, run_id: str, verdict: Verdict, *, approved: bool) -> ApprovalView:
    """Either way the run goes on. Sending the same decision again changes nothing."""

    def work(edit: Edit) -> ApprovalView:
        run = visible_run(caller, run_id)
        require_operator(caller, run.agent_id)
        approval = edit.rt.store.get(Approval, run.guild_id, run.id)
        if approval and verdict.id not in (None, approval.approval_id):
            detail = "This run has since asked for another approval. Read it, then decide."
            raise Conflict(detail, code="approval-changed")
        if approval and approval.decision and approval.decision.approved == approved:
            return _approval_view(run, approval)
        if not approval or run.status is not Status.WAITING_FOR_APPROVAL:
            raise Conflict(f"This run is {run.status}, and asks nothing.", code="not-waiting")
        note = (verdict.note or "").strip() or None
        decision = Decision(approved=approved, note=note, by=edit.actor.name, decided_at=edit.now)
        approval = go_on(edit.tx, load_scene(edit.rt, run), run, approval, decision)
        action = "approved" if approved else "denied"
        edit.log(
            run,
            action,
            f"{action.title()} {approval.tool or 'what was asked'} in {run.id}",
            after={"approval_id": approval.approval_id, "tool": approval.tool, "note": note},
        )
        return _approval_view(edit.tx.latest(run), approval)

    return create(caller, guild_of(run_id), ApprovalView, work)


def get_permissions(caller: Caller, agent_id: str, schedule_id: str) -> PermissionsView:
    guild, agent = visible_agent(caller, agent_id)
    return _permissions_view(guild, agent, routine_of(caller, agent, schedule_id).definition)


def confirm_permissions(caller: Caller, agent_id: str, schedule_id: str) -> PermissionsView:
    """Resolve the routine's permissions again, against the agent and the guild as they are now."""

    def work(edit: Edit) -> PermissionsView:
        guild, agent = operated_agent(caller, agent_id)
        entry = routine_of(caller, agent, schedule_id)
        old, named = entry.definition, frozenset({"permissions"})
        new = Saving(edit, caller, guild, agent, old, old, named).vetted("routine")
        summary = f'Confirmed the permissions of "{new.description}"'
        revise_routine(edit, entry, entry._replace(definition=new), summary=summary)
        return _permissions_view(guild, agent, new)

    return change(caller, guild_of(agent_id), work)


def _approval_view(run: Run, approval: Approval) -> ApprovalView:
    expires_at = run.due if run.status is Status.WAITING_FOR_APPROVAL else None
    return ApprovalView.showing(
        approval, id=approval.approval_id, run_id=run.id, expires_at=expires_at
    )


def _permissions_view(guild: Guild, agent: Agent, definition: Definition) -> PermissionsView:
    grant = grant_for(guild, agent, definition)
    return PermissionsView(
        permissions=definition.permissions,
        frozen_tools=definition.allowed_tools,
        allowed_tools=grant.allowed,
        approval_tools=grant.approval,
        blocked=blockage(guild, definition),
    )
