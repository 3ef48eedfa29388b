"""A signed POST to one of a lifecycle's hooks."""

import asyncio
from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus
from typing import Literal, TypeVar

from pydantic import JsonValue
from pydantic_core import to_json

from functions.fire.invocation import Invocation
from shared.credentials import signed_headers
from shared.outbound import CallFailed, Reply
from shared.rules.errors import Invalid
from shared.rules.hooks import HOOK_SECONDS
from shared.rules.model import storable
from shared.rules.runners import MASK
from shared.rules.runs import Reason
from shared.rules.zones import iso
from shared.store.records.hooks import Lifecycle

T = TypeVar("T")
Step = Literal["prepare", "finalize"]
_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class HookFailed(Exception):
    """`passing` says that another try may go better. A hook has a key, so one is always safe."""

    def __init__(
        self, step: Step, what: str, *, passing: bool, retry_after: timedelta | None = None
    ) -> None:
        self.detail = storable(f"The {step} hook {what}".strip())
        self.passing = passing
        self.retry_after = retry_after


async def call_hook(
    invocation: Invocation,
    lifecycle: Lifecycle,
    step: Step,
    data: dict[str, JsonValue],
    read: Callable[[str], T],
) -> T:
    rt = invocation.rt
    now, secret = rt.clock.now(), rt.vault.open(lifecycle.sealed_secret, lifecycle.id)
    body = to_json({"type": f"routine.{step}", "timestamp": iso(now), "data": data})
    headers = signed_headers([secret], f"{data['run_id']}-{step}", body, now)
    reply = await _post(invocation, step, getattr(lifecycle, f"{step}_url"), body, headers)
    text = reply.text.replace(secret, MASK)
    if not reply.ok:
        raise HookFailed(
            step,
            f"answered {reply.status}. {' '.join(text[:300].split())}",
            passing=reply.status in _PASSING or reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR,
            retry_after=reply.retry_after(rt.clock.now()),
        )
    try:
        return read(text)
    except Invalid as refusal:
        raise HookFailed(step, f"gave a bad answer. {refusal.detail}", passing=False) from None


async def _post(
    invocation: Invocation, step: Step, url: str, body: bytes, headers: dict[str, str]
) -> Reply:
    try:
        async with asyncio.timeout(HOOK_SECONDS):
            return await invocation.outbound.post(url, body, headers)
    except TimeoutError:
        raise HookFailed(step, f"did not answer within {HOOK_SECONDS} s.", passing=True) from None
    except CallFailed as error:
        passing = error.reason in (Reason.UNREACHABLE, Reason.OUTCOME_UNKNOWN)
        raise HookFailed(step, f"failed. {error.detail}", passing=passing) from None
