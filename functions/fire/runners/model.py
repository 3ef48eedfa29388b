"""A model that Routines calls itself."""

from typing import cast

from functions.fire.allowing import refusal
from functions.fire.importing import imported
from functions.fire.invocation import Invocation
from shared.credentials import Credentials
from shared.engine.leases import Wake
from shared.engine.outcomes import Outcome
from shared.rules.runners import ModelRunner


async def call(invocation: Invocation, wake: Wake, credentials: Credentials) -> Outcome:
    runner = cast("ModelRunner", credentials.runner)
    if refused := refusal(wake, runner):
        return refused
    steps = await imported("functions.fire.models.steps")
    outcome: Outcome = await steps.ModelRun(invocation, wake, runner).go()
    return outcome
