"""Following deliveries, trying a failed one again, and trying a channel."""

import asyncio

from shared.engine.edits import Edit
from shared.engine.letters import Letter
from shared.operations.access import found, operated_guild, require_operator, visible, visible_guild
from shared.operations.callers import Caller
from shared.operations.channels import operated_channel
from shared.operations.editing import change
from shared.operations.listing import newest_matching
from shared.rules.channels import LONGEST_DELIVERY
from shared.rules.errors import Conflict
from shared.rules.ids import guild_of, timed_id
from shared.rules.model import Model
from shared.runtime import Runtime
from shared.store.records.channels import Channel, Delivery, DeliveryStatus
from shared.store.records.notices import News
from shared.views.channels import DeliveryView, TrialView, delivery_view
from shared.views.pages import PAGE, Page


class Which(Model):
    """Which deliveries to list. Null is any."""

    channel: str | None = None
    schedule_id: str | None = None
    status: DeliveryStatus | None = None


def list_deliveries(
    caller: Caller, guild_id: str, which: Which, cursor: str | None = None, limit: int = PAGE
) -> Page[DeliveryView]:
    visible_guild(caller, guild_id)
    items, cursor = newest_matching(caller.rt.store, Delivery, guild_id, which, cursor, limit)
    return Page[DeliveryView](items=list(map(delivery_view, items)), next_cursor=cursor)


def get_delivery(caller: Caller, delivery_id: str) -> DeliveryView:
    delivery = visible(caller, Delivery, delivery_id, "delivery")
    return delivery_view(delivery)


def retry_delivery(caller: Caller, delivery_id: str) -> DeliveryView:
    """Send it now, under the same key and with its retries restored. The agent is not called."""

    def work(edit: Edit) -> Delivery:
        guild, delivery = found(caller, Delivery, delivery_id, "delivery")
        if delivery.agent_id:
            require_operator(caller, delivery.agent_id)
        else:
            operated_guild(caller, guild.id)
        if delivery.status == "delivered":
            raise Conflict(
                "This has been delivered, so there is nothing to retry.", code="delivered"
            )
        if delivery.sending:
            return delivery
        return edit.tx.put(
            delivery.but(
                status="pending",
                setbacks=0,
                finished_at=None,
                due=edit.now,
                give_up_at=edit.now + LONGEST_DELIVERY,
            )
        )

    return delivery_view(change(caller, guild_of(delivery_id), work))


def try_channel(caller: Caller, channel_id: str) -> TrialView:
    """Send a test message, once, and say what came of it."""
    guild, channel = operated_channel(caller, channel_id)
    now = caller.rt.clock.now()
    news = News(
        topic="other",
        title="A test from Routines",
        detail=f'{caller.actor.name} is trying the channel "{channel.name}" of "{guild.name}".',
    )
    data = {"guild_id": guild.id, "guild": guild.name, "title": news.title, "detail": news.detail}
    letter = Letter(timed_id("dlv", guild.id, now), "channel.test", now, {**data}, news)
    problem = asyncio.run(_send_once(caller.rt, channel, letter))
    return TrialView(delivered=problem is None, detail=problem or "The channel took the message.")


async def _send_once(rt: Runtime, channel: Channel, letter: Letter) -> str | None:
    # No other request to the api function should pay for importing an HTTP client.
    from shared.engine.sending import bodies_of, post
    from shared.outbound import Outbound

    [body] = bodies_of(letter, channel.service)
    async with Outbound(rt.settings.reach) as outbound:
        trouble = await post(rt, outbound, channel, letter.id, body)
    return trouble.detail if trouble else None
