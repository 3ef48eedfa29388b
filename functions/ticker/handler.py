"""Started by the EventBridge rule each minute. The event says nothing that is needed."""

from datetime import datetime

from shared import deployed
from shared.engine.watch import Watch
from shared.runtime import Runtime
from shared.telemetry import count, publish_metrics, publishing_metrics

deployed.prepare_if_in_lambda(invokes_fire=True)


def handler(event: object, context: deployed.Context) -> None:
    handle(deployed.runtime(), event, deployed.deadline(context))


def handle(rt: Runtime, event: object, deadline: datetime) -> None:
    with publishing_metrics():
        count("Ticks")
        publish_metrics()
        Watch(rt, deadline).stand(ticked=True)
