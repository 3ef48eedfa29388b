"""Lifecycles, and what their hooks have done, as callers see them."""

from datetime import datetime

from pydantic import JsonValue

from shared.rules.model import Model
from shared.store.records.hooks import Progress
from shared.views.agents import SecretView


class LifecycleView(Model):
    id: str
    guild_id: str
    name: str
    prepare_url: str | None
    finalize_url: str | None
    created_at: datetime
    updated_at: datetime


class NewLifecycleView(LifecycleView, SecretView):
    pass


class StepsView(Model):
    prepared: bool = False
    finalize: Progress | None = None
    finalize_attempts: int = 0
    finalize_detail: str | None = None


class StateView(Model):
    state: JsonValue = None
    as_of: datetime | None = None
