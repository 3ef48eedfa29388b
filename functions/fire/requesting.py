"""Sending the wake-up request and reading the answer, for every runner that has one."""

from collections.abc import Awaitable
from dataclasses import replace
from datetime import datetime
from http import HTTPStatus

from pydantic_core import to_json

from shared.clock import Clock
from shared.credentials import Credentials
from shared.engine.closing import Result, failed
from shared.engine.leases import Wake
from shared.engine.outcomes import Accepted, Outcome, Setback
from shared.engine.replies import read_reply
from shared.engine.wakeup import wake_up
from shared.outbound import CallFailed, Reply
from shared.rules.runners import RequestRunner
from shared.rules.runs import Reason, Status
from shared.rules.templates import fill


def body_of(wake: Wake, runner: RequestRunner, now: datetime) -> bytes:
    request = wake_up(wake, now)
    return to_json(request if runner.body is None else fill(runner.body, request["data"]))


async def outcome_of(
    sending: Awaitable[Reply], runner: RequestRunner, credentials: Credentials, clock: Clock
) -> Outcome:
    try:
        reply = await sending
    except CallFailed as error:
        if error.reason in (Reason.UNREACHABLE, Reason.OUTCOME_UNKNOWN):
            return Setback(error.reason, error.detail)
        return failed(error.reason, error.detail)
    if reply.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        detail = f"The agent answered {reply.status}."
        return Setback(Reason.OVERLOADED, detail, reply.retry_after(clock.now()))
    return _read(replace(reply, text=credentials.hidden_in(reply.text)), runner)


def _read(reply: Reply, runner: RequestRunner) -> Outcome:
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
