"""One attempt at a run, within its time limit."""

import asyncio
from importlib import import_module

from functions.fire.invocation import Invocation
from shared.credentials import Credentials
from shared.discovery import modules_in
from shared.engine.closing import failed, stopped
from shared.engine.leases import Wake
from shared.engine.outcomes import Hindered, Outcome
from shared.rules.cadence import Cadence
from shared.rules.errors import Unavailable
from shared.rules.runs import LONGEST_WAIT, Reason
from shared.runtime import FireEvent
from shared.store.records.agents import Agent, Lock
from shared.store.records.guilds import Guild
from shared.store.records.routines import DayCount, Definition, Routine
from shared.store.records.runs import Run
from shared.telemetry import logger

_TOO_LONG = (
    "The agent held the connection for 14 minutes, the most there is. "
    "For longer work, answer 202 and post the result to the callback."
)


def warm_up() -> None:
    """Import and build what an ordinary call needs, so that the first is as prompt as the rest."""
    for package in (
        "shared.engine.gates",
        "shared.engine.needs",
        "shared.engine.aftermath",
        "functions.fire.preparations",
    ):
        modules_in(package)
    import_module("functions.fire.runners.webhook")
    import_module("cryptography.hazmat.primitives.ciphers.aead")
    records = Guild, Agent, Lock, Routine, Definition, Run, DayCount
    for model in (*records, FireEvent, Credentials, Cadence):
        model.model_rebuild()


async def call_agent(invocation: Invocation, wake: Wake) -> Outcome:
    """Never raises: whatever goes wrong is an outcome."""
    now = invocation.rt.clock.now()
    hang_up_at = min(now + LONGEST_WAIT, invocation.hang_up_at)
    until = min(wake.run.deadline or hang_up_at, hang_up_at)
    limit = asyncio.timeout((until - now).total_seconds())
    try:
        async with limit:
            return await _prepare_and_call(invocation, wake)
    except Exception:
        if limit.expired():
            over = f"The agent did not finish within its time limit of {wake.run.time_limit} s."
            return failed(Reason.TIME_LIMIT, _TOO_LONG if until == hang_up_at else over)
        logger.exception("call_failed", run_id=wake.run.id)
        detail = "Routines failed while calling the agent. Its log has the cause, by this run's id."
        return failed(Reason.INTERNAL_ERROR, detail, our_fault=True)


async def _prepare_and_call(invocation: Invocation, wake: Wake) -> Outcome:
    if not (agent := wake.scene.agent):
        return stopped(Reason.DELETED)
    for step in modules_in("functions.fire.preparations"):
        try:
            outcome: Outcome | None = await step.prepare(invocation, wake)
        except Unavailable:
            logger.exception("preparation_failed", run_id=wake.run.id)
            return Hindered()
        if outcome:
            return outcome
    runner = import_module(f"functions.fire.runners.{agent.runner.kind}")
    answer: Outcome = await runner.call(
        invocation, wake, Credentials.of(agent, invocation.rt.vault)
    )
    return answer
