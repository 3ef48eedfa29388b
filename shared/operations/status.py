"""How the deployment itself is doing."""

from datetime import datetime

from botocore.exceptions import BotoCoreError, ClientError

from shared import deployed, telemetry
from shared.engine.watch import instant_of
from shared.operations.access import require_admin
from shared.operations.callers import Caller
from shared.rules.errors import Unavailable
from shared.rules.model import Model
from shared.runtime import HORIZON
from shared.store.record import milliseconds

_MOST_COUNTED = 1000


class Concurrency(Model):
    quota: int
    """Lambda's, for the account in this region."""
    unreserved: int
    fire_cap: int | None
    """None when the ticker and the API have reservations instead."""


class MetricTotal(Model):
    samples: int
    sum: float
    most: float


class DeploymentStatus(Model):
    now: datetime
    stack: str | None
    """None on one machine."""
    ticked_at: datetime | None
    overdue: int
    """Items that a pass should have seen to by now, counted up to 1,000."""
    overdue_since: datetime | None
    concurrency: Concurrency | None
    """On AWS."""
    metrics: dict[str, MetricTotal] | None
    """On one machine, since the server started. On AWS they are in CloudWatch."""


def deployment_status(caller: Caller) -> DeploymentStatus:
    require_admin(caller)
    rt, now = caller.rt, caller.rt.clock.now()
    overdue = rt.store.table.due(milliseconds(now - HORIZON), _MOST_COUNTED)
    stack = rt.settings.stack
    return DeploymentStatus(
        now=now,
        stack=stack,
        ticked_at=rt.shift().ticked_at,
        overdue=len(overdue),
        overdue_since=instant_of(overdue[0]) if overdue else None,
        concurrency=_concurrency(rt.settings.fire_cap) if stack else None,
        metrics=None if stack else _metrics(),
    )


def _concurrency(fire_cap: int) -> Concurrency:
    try:
        limits = deployed.client("lambda").get_account_settings()["AccountLimit"]
    except (BotoCoreError, ClientError) as error:
        raise Unavailable("Lambda did not give the account's quota. Try again.") from error
    return Concurrency(
        quota=limits["ConcurrentExecutions"],
        unreserved=limits["UnreservedConcurrentExecutions"],
        fire_cap=fire_cap or None,
    )


def _metrics() -> dict[str, MetricTotal]:
    return {name: MetricTotal(**total._asdict()) for name, total in telemetry.totals().items()}
