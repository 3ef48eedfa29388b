"""A function in the same AWS account, invoked with the wake-up request as its event."""

from contextlib import suppress
from http import HTTPStatus
from typing import cast

from pydantic import JsonValue
from pydantic_core import from_json

from functions.fire import aws
from functions.fire.allowing import refusal
from functions.fire.invocation import Invocation
from functions.fire.requesting import body_of, outcome_of
from shared.credentials import Credentials
from shared.engine.leases import Wake
from shared.engine.outcomes import Outcome
from shared.outbound import CallFailed, Reply
from shared.rules.runners import LambdaRunner
from shared.rules.runs import Reason
from shared.rules.templates import as_text


async def call(invocation: Invocation, wake: Wake, credentials: Credentials) -> Outcome:
    runner, clock = cast("LambdaRunner", credentials.runner), invocation.rt.clock
    if refused := refusal(wake, runner):
        return refused
    sending = _invoke(runner.arn, body_of(wake, runner, clock.now()))
    return await outcome_of(sending, runner, credentials, clock)


async def _invoke(arn: str, event: bytes) -> Reply:
    """What the function returned, as though a webhook had answered it."""
    reply = await aws.call("lambda", arn.split(":")[3], "invoke", FunctionName=arn, Payload=event)
    if not reply.ok:
        return reply
    returned: JsonValue = reply.text
    with suppress(ValueError):
        returned = from_json(reply.text)
    fields = returned if isinstance(returned, dict) else {}
    if "X-Amz-Function-Error" in reply.headers:
        said = ": ".join(str(fields[key]) for key in ("errorType", "errorMessage") if key in fields)
        raise CallFailed(Reason.AGENT_ERROR, f"The function failed. {said}".strip())
    if isinstance(status := fields.get("statusCode"), int):
        return Reply(status, {}, as_text(fields.get("body")) or "")
    return Reply(HTTPStatus.OK, {}, "" if returned is None else reply.text)
