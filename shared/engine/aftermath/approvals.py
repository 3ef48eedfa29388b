"""A run that ends while it waits for approval no longer asks for any."""

from shared.engine.approvals import stop_asking
from shared.engine.closing import Closing
from shared.rules.runs import Reason, Status


def after_run(closing: Closing) -> None:
    run = closing.run
    cancelled = run.status is Status.CANCELLED and run.attempt
    if cancelled or run.reason is Reason.APPROVAL_EXPIRED:
        stop_asking(closing.tx, closing.scene, run)
