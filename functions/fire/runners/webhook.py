"""A signed POST to the agent's own address."""

from typing import cast

from functions.fire.invocation import Invocation
from functions.fire.requesting import body_of, outcome_of
from shared.credentials import Credentials, signed_headers
from shared.engine.leases import Wake
from shared.engine.outcomes import Outcome
from shared.engine.wakeup import wake_up_id
from shared.rules.runners import WebhookRunner


async def call(invocation: Invocation, wake: Wake, credentials: Credentials) -> Outcome:
    runner, clock = cast("WebhookRunner", credentials.runner), invocation.rt.clock
    now = clock.now()
    body = body_of(wake, runner, now)
    signature = signed_headers(credentials.signing_secrets(now), wake_up_id(wake), body, now)
    sending = invocation.outbound.post(runner.url, body, runner.headers | signature)
    return await outcome_of(sending, runner, credentials, clock)
