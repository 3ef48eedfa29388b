"""What the controls remember: a person's latest manual runs, and the warnings put aside."""

from datetime import datetime
from typing import ClassVar

from shared.store.record import Record


class ManualRuns(Record):
    """When one person last asked for runs. Its id is the person's, or `admin`."""

    kind: ClassVar = "manual_runs"

    asked_at: tuple[datetime, ...] = ()


class Dismissal(Record):
    """The overlap of a routine with its agent's heartbeat is not to be shown until this expires."""

    kind: ClassVar = "dismissal"
    goes_with_agent: ClassVar = True

    fingerprint: str
    """Of both sides as they were, so that an edit of either brings the warning back."""

    @staticmethod
    def id_for(agent_id: str, schedule_id: str) -> str:
        return f"{agent_id}#{schedule_id}"
