"""People and their tokens."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Limit
from functions.api.requests import caller
from shared.operations import people, tokens
from shared.views.guilds import CallerView, NewTokenView, PersonView, TokenView
from shared.views.pages import PAGE, Page

router = APIGatewayHttpRouter()


@router.get("/api/me", summary="Say who holds this token")
def describe_caller() -> CallerView:
    return tokens.describe_caller(caller())


@router.post("/api/guilds/<guild_id>/people", status_code=201, summary="Add a person")
def create_person(guild_id: str, body: people.NewPerson) -> PersonView:
    return people.create_person(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/people", summary="List people")
def list_people(guild_id: str, cursor: Cursor = None, limit: Limit = PAGE) -> Page[PersonView]:
    return people.list_people(caller(), guild_id, cursor, limit)


@router.patch("/api/guilds/<guild_id>/people/<person_id>", summary="Change a person")
def update_person(guild_id: str, person_id: str, body: people.PersonPatch) -> PersonView:
    return people.update_person(caller(), guild_id, person_id, body)


@router.delete(
    "/api/guilds/<guild_id>/people/<person_id>", status_code=204, summary="Remove a person"
)
def remove_person(guild_id: str, person_id: str) -> None:
    people.remove_person(caller(), guild_id, person_id)


@router.post("/api/guilds/<guild_id>/tokens", status_code=201, summary="Make a token, shown once")
def create_token(guild_id: str, body: tokens.NewToken) -> NewTokenView:
    return tokens.create_token(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/tokens", summary="List tokens")
def list_tokens(guild_id: str, cursor: Cursor = None, limit: Limit = PAGE) -> Page[TokenView]:
    return tokens.list_tokens(caller(), guild_id, cursor, limit)


@router.delete(
    "/api/guilds/<guild_id>/tokens/<token_id>", status_code=204, summary="Revoke a token"
)
def revoke_token(guild_id: str, token_id: str) -> None:
    tokens.revoke_token(caller(), guild_id, token_id)
