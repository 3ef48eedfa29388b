"""What a hook may answer, and when `finalize` is tried again."""

from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, JsonValue, StrictBool
from pydantic_core import from_json

from shared.rules.errors import Invalid
from shared.rules.model import Model, json_within

HOOK_SECONDS = 30
_FINALIZE_WAITS = (10, 60, 300, 1800, 3600, 4 * 3600, 12 * 3600)

State = Annotated[JsonValue, AfterValidator(json_within(16 * 1024))]


class Prepared(Model):
    context: Annotated[JsonValue, AfterValidator(json_within(64 * 1024))] = None
    skip: StrictBool = False
    reason: str | None = None
    state: State = None


class Finalized(Model):
    state: State = None


def read_prepared(text: str) -> Prepared:
    """Strict, since a misspelt `skip` would pay for a run and a misspelt `state` lose a cursor."""
    answer = _json_in(text) if text.strip() else {}
    if not isinstance(answer, dict):
        raise Invalid('Answer with nothing, or with a JSON object such as {"context": …}.')
    return Prepared.parse(answer)


def read_finalized(text: str) -> Finalized:
    """Its work is done, so anything but a `state` is passed over."""
    answer = _json_in(text)
    if isinstance(answer, dict) and "state" in answer:
        return Finalized.parse({"state": answer["state"]})
    return Finalized()


def finalize_wait(failures: int, asked: timedelta | None) -> timedelta | None:
    """How long to wait after this many failures, or None when it is time to give up."""
    if failures > len(_FINALIZE_WAITS):
        return None
    longest = timedelta(seconds=_FINALIZE_WAITS[-1])
    return max(timedelta(seconds=_FINALIZE_WAITS[failures - 1]), min(asked or timedelta(), longest))


def _json_in(text: str) -> JsonValue:
    try:
        answer: JsonValue = from_json(text, allow_inf_nan=False)
    except ValueError:
        return None
    return answer
