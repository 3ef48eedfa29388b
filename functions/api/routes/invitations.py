"""People who come, by invitation, and what those who go leave behind."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Limit
from functions.api.requests import caller
from shared.operations import invitations, leavers
from shared.operations.people import NewPerson
from shared.views.invitations import InvitationView, LeftBehind, NewInvitationView
from shared.views.pages import PAGE, Page
from shared.views.schedules import Schedule

router = APIGatewayHttpRouter()


@router.post(
    "/api/guilds/<guild_id>/invitations",
    status_code=201,
    summary="Add a person, with a link that works once",
)
def invite(guild_id: str, body: NewPerson) -> NewInvitationView:
    return invitations.invite(caller(), guild_id, body)


@router.post(
    "/api/guilds/<guild_id>/people/<person_id>/invitation",
    status_code=201,
    summary="Make a person a new link",
)
def invite_again(guild_id: str, person_id: str) -> NewInvitationView:
    return invitations.invite_again(caller(), guild_id, person_id)


@router.get("/api/guilds/<guild_id>/invitations", summary="List the unused invitations")
def list_invitations(
    guild_id: str, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[InvitationView]:
    return invitations.list_invitations(caller(), guild_id, cursor, limit)


@router.delete(
    "/api/guilds/<guild_id>/invitations/<invitation_id>",
    status_code=204,
    summary="Withdraw an invitation",
)
def withdraw_invitation(guild_id: str, invitation_id: str) -> None:
    invitations.withdraw_invitation(caller(), guild_id, invitation_id)


@router.get("/api/guilds/<guild_id>/left-behind", summary="List routines whose makers have left")
def list_left_behind(guild_id: str) -> list[LeftBehind]:
    return leavers.list_left_behind(caller(), guild_id)


@router.post("/api/schedules/<schedule_id>/take-over", summary="Take over a leaver's routine")
def take_over(schedule_id: str) -> Schedule:
    return leavers.take_over(caller(), schedule_id)
