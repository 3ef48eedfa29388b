"""The workers of pull agents, and the wake-ups that wait for them."""

from datetime import datetime
from typing import ClassVar

from pydantic import JsonValue

from shared.store.record import Record
from shared.store.records.runs import RunPart


class Worker(Record):
    """Under its agent's id."""

    kind: ClassVar = "worker"
    goes_with_agent: ClassVar = True

    seen_at: datetime


class Offer(RunPart):
    """What preparing a run added to its wake-up, kept until the worker collects it."""

    kind: ClassVar = "offer"

    extras: dict[str, JsonValue]
