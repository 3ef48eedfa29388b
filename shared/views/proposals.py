"""A proposal as callers see it."""

from datetime import datetime

from pydantic import JsonValue

from shared.rules.model import Model
from shared.store.records.changes import Actor
from shared.store.records.proposals import Proposal, ProposalStatus, ProposedAction
from shared.store.records.routines import Routine


class ProposalView(Model):
    id: str
    guild_id: str
    action: ProposedAction
    summary: str
    status: ProposalStatus
    stale: bool
    """It is pending, but its routine has changed or gone, so it cannot be applied."""
    agent_id: str
    schedule_id: str | None
    before: dict[str, JsonValue] | None
    after: dict[str, JsonValue] | None
    changed: list[str]
    """The fields in which `before` and `after` differ."""
    by: Actor
    chat_id: str | None
    created_at: datetime
    decided_by: Actor | None
    decided_at: datetime | None


def is_stale(proposal: Proposal, routine: Routine | None) -> bool:
    if proposal.status != "pending" or proposal.action == "create":
        return False
    return routine is None or routine.edition != proposal.edition


def proposal_view(proposal: Proposal, routine: Routine | None) -> ProposalView:
    before, after = proposal.before or {}, proposal.after or {}
    changed = [name for name in before | after if before.get(name) != after.get(name)]
    return ProposalView.showing(proposal, stale=is_stale(proposal, routine), changed=changed)
