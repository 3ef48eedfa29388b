"""Replies as API Gateway takes them, and the one map from refusals to statuses."""

from http import HTTPStatus
from typing import Any

from pydantic_core import to_json

from shared.rules import errors
from shared.rules.model import storable

Reply = dict[str, Any]


class WrongMethod(errors.Refusal):
    """Goes by the shape of the path alone, so it says nothing of whether an id in it exists."""

    code = "method-not-allowed"

    def __init__(self, *allowed: str) -> None:
        self.allow = ", ".join(sorted(allowed))
        super().__init__(f"This path does not take that method. It takes {self.allow}.")


_STATUSES: dict[type, HTTPStatus] = {
    errors.Unauthenticated: HTTPStatus.UNAUTHORIZED,
    errors.Forbidden: HTTPStatus.FORBIDDEN,
    errors.NotFound: HTTPStatus.NOT_FOUND,
    WrongMethod: HTTPStatus.METHOD_NOT_ALLOWED,
    errors.Conflict: HTTPStatus.CONFLICT,
    errors.TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.Invalid: HTTPStatus.UNPROCESSABLE_ENTITY,
    errors.TooMany: HTTPStatus.TOO_MANY_REQUESTS,
    errors.Unavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.Refusal: HTTPStatus.INTERNAL_SERVER_ERROR,
}
_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.TOO_MANY_REQUESTS: {"Retry-After": "5"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "5"},
}


def json_reply(status: int, body: object, headers: dict[str, str] | None = None) -> Reply:
    return {
        "statusCode": int(status),
        "headers": {"Content-Type": "application/json", **(headers or {})},
        "body": to_json(body).decode(),
    }


def status_of(refusal: errors.Refusal) -> HTTPStatus:
    return next(_STATUSES[kind] for kind in type(refusal).__mro__ if kind in _STATUSES)


def refusal_reply(refusal: errors.Refusal) -> Reply:
    status = status_of(refusal)
    body = {"detail": storable(refusal.detail), "code": refusal.code, **refusal.facts}
    if isinstance(refusal, WrongMethod):
        return json_reply(status, body, {"Allow": refusal.allow})
    wait = refusal.facts.get("retry_after")
    return json_reply(status, body, {"Retry-After": str(wait)} if wait else _HEADERS.get(status))
