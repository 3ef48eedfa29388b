"""The log of who changed what, and what keeps changes in order."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import JsonValue

from shared.rules.model import Model
from shared.store.record import Record

Operation = Literal["create", "update", "delete"]


class Actor(Model):
    kind: Literal["admin", "person", "agent", "system"]
    name: str
    person_id: str | None = None
    agent_id: str | None = None
    on_behalf_of: str | None = None
    run_id: str | None = None
    tool_call_id: str | None = None
    proposal_id: str | None = None
    message_id: str | None = None


SYSTEM = Actor(kind="system", name="Routines")


class Change(Record):
    """Ids count up from 1 with no gaps, so the stream can be resumed from any."""

    kind: ClassVar = "change"

    target_kind: str
    target_id: str
    agent_id: str | None = None
    operation: Operation
    action: str
    summary: str
    actor: Actor
    created_at: datetime
    before: JsonValue = None
    after: JsonValue = None

    @staticmethod
    def id_for(number: int) -> str:
        return f"{number:012}"


class Ledger(Record):
    """One for each guild. Every change writes it, so changes happen one after another."""

    kind: ClassVar = "ledger"

    changes: int = 0
    room: int = 0
    """How many routines can be added, to any agents, before they must be counted again."""


class Receipt(Record):
    """The reply to a request that carried an `Idempotency-Key`."""

    kind: ClassVar = "receipt"

    fingerprint: str
    sealed_reply: str | None = None
    """None if it was refused. It may then be sent again, changed or not."""
