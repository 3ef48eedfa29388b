"""A change to a routine that waits for an operator."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import JsonValue

from shared.store.record import Record
from shared.store.records.changes import Actor
from shared.store.records.routines import Definition

ProposedAction = Literal["create", "edit", "delete"]
ProposalStatus = Literal["pending", "applied", "dismissed"]


class Proposal(Record):
    """Ids sort by when they were made."""

    kind: ClassVar = "proposal"
    goes_with_agent: ClassVar = True

    action: ProposedAction
    summary: str
    agent_id: str
    """The routine's agent. The one that proposed it is in `by`."""
    schedule_id: str | None = None
    edition: int | None = None
    """Of the routine, when this was proposed."""
    definition: Definition | None = None
    """As it would be saved, with a relative timing already fixed."""
    paused: bool = False
    named: tuple[str, ...] = ()
    """The fields that the agent gave."""
    before: dict[str, JsonValue] | None = None
    after: dict[str, JsonValue] | None = None
    by: Actor
    chat_id: str | None = None
    created_at: datetime
    status: ProposalStatus = "pending"
    decided_by: Actor | None = None
    decided_at: datetime | None = None
