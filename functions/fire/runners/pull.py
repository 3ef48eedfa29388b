"""Leaves the wake-up for the worker that has just asked for one."""

from functions.fire.invocation import Invocation
from shared.credentials import Credentials
from shared.engine.leases import Wake
from shared.engine.outcomes import Outcome
from shared.engine.pulling import Offered


async def call(invocation: Invocation, wake: Wake, credentials: Credentials) -> Outcome:
    return Offered(wake.extras)
