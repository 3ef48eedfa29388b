"""Events and connections as callers see them."""

from datetime import datetime

from pydantic import JsonValue

from shared.rules.events import Why
from shared.rules.model import Model
from shared.store.records.events import Form, TriggerVerdict


class Started(Model):
    runs: tuple[str, ...]


class ArrivalView(Model):
    id: str
    received_at: datetime
    event_id: str | None
    type: str | None
    connection: str | None
    reason: Why | None
    detail: str
    triggers: tuple[TriggerVerdict, ...]


class TriedTrigger(Model):
    schedule_id: str
    name: str
    matches: bool
    """Whether its connection and its filter fit. It may be paused all the same."""
    would_run: bool
    reason: Why | None
    detail: str
    key: str | None = None
    expected: JsonValue = None
    found: JsonValue = None


class Tried(Model):
    triggers: list[TriedTrigger]


class ConnectionView(Model):
    id: str
    guild_id: str
    name: str
    kind: Form
    url: str
    created_at: datetime
    updated_at: datetime


class NewConnectionView(ConnectionView):
    secret: str
