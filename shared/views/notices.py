"""Activity and attention items as callers see them."""

from collections.abc import Sequence
from datetime import datetime

from shared.engine.letters import run_link
from shared.runtime import Runtime
from shared.store.records.channels import Delivery
from shared.store.records.notices import News, Notice
from shared.views.channels import DeliveryView, delivery_view
from shared.views.guilds import Notified
from shared.views.pages import Page


class NoticeView(News):
    id: str
    created_at: datetime
    url: str | None
    """Its run's."""
    delivery: DeliveryView | None
    """Null if it was not sent anywhere."""
    resolved_at: datetime | None = None
    resolved_by: str | None = None


class AttentionPage(Page[NoticeView], Notified):
    pass


def notice_views(rt: Runtime, notices: Sequence[Notice]) -> list[NoticeView]:
    loaded = rt.store.load(
        Delivery.key_of(each.guild_id, each.delivery_id) for each in notices if each.delivery_id
    )
    return [
        NoticeView.showing(
            notice, url=run_link(rt, notice.run_id), delivery=sent and delivery_view(sent)
        )
        for notice in notices
        for sent in [loaded.get(Delivery, notice.guild_id, notice.delivery_id)]
    ]
