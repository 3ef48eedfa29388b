"""A Bedrock AgentCore runtime in the same AWS account. Each run is a session of its own."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import cast

from pydantic_core import from_json

from functions.fire import aws
from functions.fire.allowing import refusal
from functions.fire.invocation import Invocation
from functions.fire.requesting import body_of, outcome_of
from shared.credentials import Credentials
from shared.engine.leases import Wake
from shared.engine.outcomes import Outcome
from shared.outbound import Reply
from shared.rules.runners import AgentCoreRunner


async def call(invocation: Invocation, wake: Wake, credentials: Credentials) -> Outcome:
    runner, clock = cast("AgentCoreRunner", credentials.runner), invocation.rt.clock
    if refused := refusal(wake, runner):
        return refused
    sending = _invoke(runner.arn, wake.run.id, body_of(wake, runner, clock.now()))
    return await outcome_of(sending, runner, credentials, clock)


async def _invoke(arn: str, run_id: str, payload: bytes) -> Reply:
    reply = await aws.call(
        "bedrock-agentcore",
        arn.split(":")[3],
        "invoke_agent_runtime",
        agentRuntimeArn=arn,
        # A session's id has at least 33 characters.
        runtimeSessionId=f"routines-{run_id}".ljust(33, "0"),
        contentType="application/json",
        payload=payload,
    )
    if reply.headers.get("Content-Type", "").startswith("text/event-stream"):
        return replace(reply, text=_streamed(reply.text))
    return reply


def _streamed(events: str) -> str:
    """An agent that streams text has it joined. One that streams objects has its last."""
    data = re.findall(r"^data: ?([^\r\n]*)", events, re.MULTILINE)
    return "".join(text for each in data if (text := _as_text(each))) or "".join(data[-1:])


def _as_text(data: str) -> str | None:
    with suppress(ValueError):
        value = from_json(data)
        if isinstance(value, str | dict | list):
            return value if isinstance(value, str) else None
    return data
