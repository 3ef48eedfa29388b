"""A signed POST to the agent's own address."""

from dataclasses import replace
from http import HTTPStatus
from typing import cast

from pydantic_core import to_json

from functions.fire.invocation import Invocation
from shared.credentials import Credentials, signed_headers
from shared.engine.closing import Result, failed
from shared.engine.leases import Wake
from shared.engine.outcomes import Accepted, Outcome, Setback
from shared.engine.replies import read_reply
from shared.engine.wakeup import wake_up
from shared.outbound import CallFailed, Reply
from shared.rules.runners import MASK, WebhookRunner
from shared.rules.runs import Reason, Status
from shared.rules.templates import fill

_SHORTEST_SECRET = 8


async def call(invocation: Invocation, wake: Wake, credentials: Credentials) -> Outcome:
    runner = cast("WebhookRunner", credentials.runner)
    now = invocation.rt.clock.now()
    request = wake_up(wake, now)
    body = to_json(request if runner.body is None else fill(runner.body, request["data"]))
    signature = signed_headers(credentials.signing_secrets(now), wake.run.id, body, now)
    try:
        reply = await invocation.outbound.post(runner.url, body, runner.headers | signature)
    except CallFailed as error:
        if error.reason in (Reason.UNREACHABLE, Reason.OUTCOME_UNKNOWN):
            return Setback(error.reason, error.detail)
        return failed(error.reason, error.detail)
    if reply.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        detail = f"The agent answered {reply.status}."
        return Setback(Reason.OVERLOADED, detail, reply.retry_after(invocation.rt.clock.now()))
    return _outcome_of(
        replace(reply, text=_without_secrets(reply.text, credentials, runner)), runner
    )


def _outcome_of(reply: Reply, runner: WebhookRunner) -> Outcome:
    if reply.status == HTTPStatus.ACCEPTED:
        if runner.completion == "accepted":
            return Result(Status.SUCCEEDED, output=reply.text or None)
        return Accepted()
    if reply.ok:
        return read_reply(reply.text, runner.output_path)
    if reply.status in (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT):
        detail = f"A gateway answered {reply.status}, so the agent may have got the wake-up."
        return Setback(Reason.OUTCOME_UNKNOWN, detail)
    if HTTPStatus.MULTIPLE_CHOICES <= reply.status < HTTPStatus.BAD_REQUEST:
        detail = f"The agent redirected with {reply.status}. Give the runner the final address."
        return failed(Reason.AGENT_ERROR, detail)
    said = " ".join(reply.text[:1000].split())
    return failed(Reason.AGENT_ERROR, f"The agent answered {reply.status}. {said}".strip())


def _without_secrets(text: str, credentials: Credentials, runner: WebhookRunner) -> str:
    """Some servers repeat the request's headers, most of all in their errors."""
    values = [value.rpartition(" ")[2] for name, value in runner.headers.items() if _guards(name)]
    for secret in (credentials.signing_secret, *values):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return text


def _guards(header: str) -> bool:
    return not header.lower().startswith(("content-", "accept", "user-agent"))
