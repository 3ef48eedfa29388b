"""Invoked asynchronously by the other two functions, and by itself."""

import asyncio
from datetime import datetime
from typing import Any

from functions.fire.calling import warm_up
from functions.fire.carrier import carry_out
from shared import deployed
from shared.engine.watch import Watch
from shared.runtime import FireEvent, Runtime
from shared.telemetry import publishing_metrics

deployed.prepare_if_in_lambda()
warm_up()


def handler(event: dict[str, Any], context: deployed.Context) -> None:
    # Before any run is started, so that a fault in Secrets Manager delays runs and fails none.
    deployed.sealing_key()
    handle(deployed.runtime(), deployed.fire_payload(event), deployed.deadline(context))


def handle(rt: Runtime, event: object, deadline: datetime) -> None:
    work = FireEvent.model_validate(event)
    with publishing_metrics():
        if work.watch:
            Watch(rt, deadline).stand(ticked=False)
        else:
            asyncio.run(carry_out(rt, work, deadline))
