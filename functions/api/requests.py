"""The request being answered. Each thread sees only its own."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from pydantic import JsonValue

from shared.operations.callers import Caller, Repeatable, authenticate
from shared.rules.errors import Invalid, TooLarge
from shared.rules.model import MAX_DEPTH, check_json
from shared.runtime import Runtime

MOST_BODY_BYTES = 256 * 1024
_MOST_KEY = 255
_current: ContextVar["Request"] = ContextVar("request")


class Request:
    def __init__(self, rt: Runtime, event: dict[str, Any]) -> None:
        self.rt = rt
        self.event = event
        self.method: str = event["requestContext"]["http"]["method"]
        self.path: str = event["rawPath"]
        self.headers: dict[str, str] = event.get("headers") or {}
        """Their names are in lower case."""
        self._caller: Caller | None = None

    @property
    def body(self) -> bytes:
        text: str = self.event.get("body") or ""
        encoded = self.event.get("isBase64Encoded")
        body = base64.b64decode(text) if encoded else text.encode(errors="surrogatepass")
        if len(body) > MOST_BODY_BYTES:
            raise TooLarge("body: This is over 256 KB. Send less.")
        return body

    def json(self) -> JsonValue:
        """The body as JSON, whatever type it claims to be. An empty one is `{}`."""
        try:
            value: JsonValue = json.loads(self.body.strip() or b"{}")
        except RecursionError:
            raise Invalid(f"body: This nests over {MAX_DEPTH} levels deep. Flatten it.") from None
        except ValueError as error:
            raise Invalid(
                f"body: This is not JSON ({error}). Correct it.", code="bad-json"
            ) from None
        check_json(value)
        return value

    @property
    def caller(self) -> Caller:
        """The holder of the bearer token, or a refusal."""
        if not self._caller:
            scheme, _, token = self.headers.get("authorization", "").strip().partition(" ")
            caller = authenticate(self.rt, token.strip() if scheme.lower() == "bearer" else "")
            self._caller = replace(caller, repeatable=self._repeatable())
        return self._caller

    def _repeatable(self) -> Repeatable | None:
        if not (key := self.headers.get("idempotency-key")) or self.method != "POST":
            return None
        if len(key) > _MOST_KEY or not key.isprintable():
            raise Invalid(f"Idempotency-Key: Give up to {_MOST_KEY} printable characters.")
        request = json.dumps([self.path, self.json()], sort_keys=True)
        # Keyed, since the body may hold a secret that a plain hash would let someone guess.
        return Repeatable(key, self.rt.vault.sign("request", request))


@contextmanager
def serving(request: Request) -> Iterator[None]:
    token = _current.set(request)
    try:
        yield
    finally:
        _current.reset(token)


def request() -> Request:
    return _current.get()


def caller() -> Caller:
    return request().caller
