"""An entry of the change log as callers see it."""

from datetime import datetime

from pydantic import JsonValue

from shared.rules.model import Model
from shared.store.records.changes import Actor, Operation


class ChangeView(Model):
    id: str
    target_kind: str
    target_id: str
    agent_id: str | None
    operation: Operation
    action: str
    summary: str
    actor: Actor
    created_at: datetime
    before: JsonValue
    after: JsonValue
