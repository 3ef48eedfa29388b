"""Proposals, which only agents' tools make."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Limit
from functions.api.requests import caller
from shared.operations import proposals
from shared.store.records.proposals import ProposalStatus
from shared.views.pages import PAGE, Page
from shared.views.proposals import ProposalView

router = APIGatewayHttpRouter()


@router.get("/api/guilds/<guild_id>/proposals", summary="List proposals, newest first")
def list_proposals(
    guild_id: str, status: ProposalStatus | None = None, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[ProposalView]:
    return proposals.list_proposals(caller(), guild_id, status=status, cursor=cursor, limit=limit)


@router.get("/api/proposals/<proposal_id>", summary="Read a proposal, with before and after")
def get_proposal(proposal_id: str) -> ProposalView:
    return proposals.get_proposal(caller(), proposal_id)


@router.post("/api/proposals/<proposal_id>/apply", summary="Apply a proposal")
def apply_proposal(proposal_id: str) -> ProposalView:
    return proposals.apply_proposal(caller(), proposal_id)


@router.post("/api/proposals/<proposal_id>/dismiss", summary="Dismiss a proposal")
def dismiss_proposal(proposal_id: str) -> ProposalView:
    return proposals.dismiss_proposal(caller(), proposal_id)
