"""Channels, and deliveries to them."""

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Cursor, Filter, Limit
from functions.api.requests import caller
from shared.operations import channels, deliveries
from shared.store.records.channels import DeliveryStatus
from shared.views.channels import ChannelView, DeliveryView, SavedChannelView, TrialView
from shared.views.pages import PAGE, Page

router = APIGatewayHttpRouter()


@router.post("/api/guilds/<guild_id>/channels", status_code=201, summary="Add a channel")
def create_channel(guild_id: str, body: channels.NewChannel) -> SavedChannelView:
    return channels.create_channel(caller(), guild_id, body)


@router.get("/api/guilds/<guild_id>/channels", summary="List channels")
def list_channels(guild_id: str, cursor: Cursor = None, limit: Limit = PAGE) -> Page[ChannelView]:
    return channels.list_channels(caller(), guild_id, cursor, limit)


@router.get("/api/channels/<channel_id>", summary="Read a channel")
def get_channel(channel_id: str) -> ChannelView:
    return channels.get_channel(caller(), channel_id)


@router.patch("/api/channels/<channel_id>", summary="Change where a channel leads")
def update_channel(channel_id: str, body: channels.ChannelPatch) -> SavedChannelView:
    return channels.update_channel(caller(), channel_id, body)


@router.delete("/api/channels/<channel_id>", status_code=204, summary="Delete a channel")
def delete_channel(channel_id: str) -> None:
    channels.delete_channel(caller(), channel_id)


@router.post("/api/channels/<channel_id>/test", summary="Send a test message")
def try_channel(channel_id: str) -> TrialView:
    return deliveries.try_channel(caller(), channel_id)


@router.get("/api/guilds/<guild_id>/deliveries", summary="List deliveries, newest first")
def list_deliveries(
    guild_id: str,
    channel: Filter = None,
    schedule_id: Filter = None,
    status: DeliveryStatus | None = None,
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> Page[DeliveryView]:
    which = deliveries.Which(channel=channel, schedule_id=schedule_id, status=status)
    return deliveries.list_deliveries(caller(), guild_id, which, cursor, limit)


@router.get("/api/deliveries/<delivery_id>", summary="Read a delivery")
def get_delivery(delivery_id: str) -> DeliveryView:
    return deliveries.get_delivery(caller(), delivery_id)


@router.post("/api/deliveries/<delivery_id>/retry", status_code=202, summary="Send it again now")
def retry_delivery(delivery_id: str) -> DeliveryView:
    return deliveries.retry_delivery(caller(), delivery_id)
