"""Answers with what it was told."""

from functions.fire.invocation import Invocation
from shared.credentials import Credentials
from shared.engine.closing import Result
from shared.engine.leases import Wake
from shared.engine.outcomes import Outcome
from shared.engine.wakeup import message_for
from shared.rules.runs import Status


async def call(invocation: Invocation, wake: Wake, credentials: Credentials) -> Outcome:
    message = message_for(wake.run, wake.scene.definition, wake.scene.input)
    return Result(Status.SUCCEEDED, output=message)
