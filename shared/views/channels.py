"""Channels and deliveries as callers see them."""

from datetime import datetime
from typing import Any, Literal

from shared.rules.channels import Service
from shared.rules.model import Model
from shared.store.records.channels import Channel, Delivery, DeliveryStatus


class ChannelView(Model):
    id: str
    guild_id: str
    name: str
    kind: Service
    host: str
    """The rest of its address is sealed, and never shown."""
    created_at: datetime
    updated_at: datetime


class SavedChannelView(ChannelView):
    signing_secret: str | None
    """A webhook's, in the one reply to the request that made it."""


class TrialView(Model):
    delivered: bool
    detail: str


class DeliveryView(Model):
    id: str
    channel: str | None
    """Null is the stack's alarm email."""
    carries: Literal["output", "activity", "attention"]
    schedule_id: str | None
    run_id: str | None
    notice_id: str | None
    status: DeliveryStatus
    attempts: int
    detail: str | None
    created_at: datetime
    next_attempt_at: datetime | None
    finished_at: datetime | None


def channel_fields(channel: Channel) -> dict[str, Any]:
    return channel.fields_of(ChannelView) | {"kind": channel.service}


def channel_view(channel: Channel) -> ChannelView:
    return ChannelView(**channel_fields(channel))


def delivery_view(delivery: Delivery) -> DeliveryView:
    upcoming = None if delivery.sending else delivery.due
    return DeliveryView.showing(delivery, next_attempt_at=upcoming)
