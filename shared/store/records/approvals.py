"""What a run stopped to ask, and the answer."""

from datetime import datetime
from typing import ClassVar

from pydantic import JsonValue

from shared.rules.model import Model
from shared.store.record import Record
from shared.store.records.runs import RunPart


class Question(Model):
    tool: str | None = None
    arguments: JsonValue = None
    summary: str | None = None


class Decision(Model):
    approved: bool
    note: str | None = None
    by: str
    decided_at: datetime


class Approval(RunPart, Question):
    """A run's latest. Each has an id of its own, so that a decision names the one it is for."""

    kind: ClassVar = "approval"

    approval_id: str
    asked_at: datetime
    decision: Decision | None = None


class OpenApproval(Record):
    """The run with this id is waiting, however many runs have come since."""

    kind: ClassVar = "open_approval"
