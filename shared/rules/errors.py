"""Refusals: each has a stable code, and a message that says what to do next."""

from collections.abc import Iterable, Mapping
from typing import Any


class Refusal(Exception):
    code = "refused"

    def __init__(self, detail: str, *, code: str | None = None, **facts: object) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.facts = facts


class Invalid(Refusal):
    code = "invalid"


class Unparseable(Invalid):
    code = "unparseable"


class TooFrequent(Invalid):
    code = "too-frequent"


class Never(Invalid):
    code = "never"


class TooLarge(Refusal):
    code = "too-large"


class Unauthenticated(Refusal):
    code = "unauthenticated"


class Forbidden(Refusal):
    code = "forbidden"


class NotFound(Refusal):
    """Says nothing of the id, so that another guild's reads the same as a missing one."""

    code = "not-found"

    def __init__(self, noun: str, cure: str = "Check the id.") -> None:
        super().__init__(f"There is no such {noun}. {cure}")


class Conflict(Refusal):
    code = "conflict"


class TooMany(Refusal):
    code = "too-many-requests"


class Unavailable(Refusal):
    code = "unavailable"


def from_validation(errors: Iterable[Mapping[str, Any]]) -> Invalid:
    """Word pydantic's errors by field. The input is left out, since it may be a secret."""
    problems = [(_field(error), _problem(error)) for error in errors][:5]
    detail = " ".join(f"{field}: {problem}" for field, problem in problems)
    return Invalid(detail, field=problems[0][0])


def _field(error: Mapping[str, Any]) -> str:
    path = [str(part)[:80] for part in error["loc"]]
    if len(path) > 1 and path[0] in {"body", "query", "path"}:
        del path[0]
    return ".".join(path) or "body"


def _problem(error: Mapping[str, Any]) -> str:
    match error["type"]:
        case "extra_forbidden":
            return "There is no such field. Remove it, or check its spelling."
        case "missing":
            return "This is required. Add it."
        case "model_type" | "model_attributes_type":
            return "Give a JSON object here."
    return str(error["msg"]).removeprefix("Value error, ").rstrip(".") + "."
