"""When much goes wrong at once, people get the first few notices and then a digest of the rest.

This is decided as each notice is about to be sent, so ending a run writes nothing guild-wide.
"""

from collections import Counter
from datetime import datetime, timedelta
from itertools import islice

from shared.engine.notices import new_delivery
from shared.rules.ids import first_id_at
from shared.runtime import Runtime, races
from shared.store.records.channels import Channel, Delivery
from shared.store.records.notices import Activity, Attention, News, Notice, Resolved
from shared.store.table import Range
from shared.store.transaction import Transaction

MOST_ONE_BY_ONE = 10
"""In any `SPELL`. Activity is counted apart, so that successes never hold up a failure."""
SPELL = timedelta(minutes=5)
_GRACE = timedelta(seconds=15)
"""For a notice that was being moved into a digest as its spell ended."""
_PAGE = 50
_MOST_EXAMINED = 1000
_MOST_TITLES = 5


def move_to_digest_if_flooding(rt: Runtime, delivery: Delivery, channel: Channel | None) -> bool:
    """True means that it is not ours to send. A webhook is a program, and gets every notice."""
    to_people = channel.service != "webhook" if channel else not delivery.channel
    fresh = not delivery.attempts and rt.clock.now() - delivery.created_at < SPELL
    if not (to_people and fresh and delivery.notice_id and _is_flooding(rt, delivery)):
        return False
    for _ in races():
        stored, tx = rt.store.at(Delivery, delivery.key), Transaction()
        if not stored or stored.version != delivery.version:
            break
        digest = _digest_for(rt, delivery)
        if not (known := rt.store.at(Delivery, digest.key)):
            tx.put(digest)
        elif known.attempts:
            return False
        tx.delete(delivery)
        if notice := rt.store.get(_kind(delivery), delivery.guild_id, delivery.notice_id):
            tx.put(notice.but(delivery_id=digest.id))
        if rt.commit(tx):
            break
    return True


def written_up(rt: Runtime, delivery: Delivery) -> Delivery:
    """A digest gets its words when it is first sent. Any other delivery has them already."""
    if not delivery.news or delivery.notice_id or delivery.attempts:
        return delivery
    guild_id, urgent = delivery.guild_id, delivery.carries == "attention"
    since = first_id_at("att" if urgent else "act", guild_id, delivery.created_at - SPELL)
    kinds: list[type[Notice]] = [Attention, Resolved] if urgent else [Activity]
    notices = {
        notice.id: notice
        for kind in kinds
        for notice in rt.store.query(kind, guild_id, after=since)
        if notice.delivery_id == delivery.id
    }
    return delivery.but(news=_summary(list(notices.values()), urgent)) if notices else delivery


def _is_flooding(rt: Runtime, delivery: Delivery) -> bool:
    """Of notices that are sent together, those with the lowest ids go."""
    since = first_id_at("dlv", delivery.guild_id, delivery.created_at - SPELL)
    items = rt.store.items(Range(Delivery.partition(delivery.guild_id), since, limit=_PAGE))
    ahead = (
        other
        for other in map(Delivery.from_item, islice(items, _MOST_EXAMINED))
        if (other.channel, other.carries) == (delivery.channel, delivery.carries)
        and other.notice_id
        and (other.attempts or other.id < delivery.id)
    )
    return len(list(islice(ahead, MOST_ONE_BY_ONE))) == MOST_ONE_BY_ONE


def _digest_for(rt: Runtime, delivery: Delivery) -> Delivery:
    """The one that is being gathered now."""
    now, guild_id = rt.clock.now(), delivery.guild_id
    began = now - (now - datetime.fromtimestamp(0, now.tzinfo)) % SPELL
    digest_id = Delivery.id_for(guild_id, began, f"{delivery.carries} {delivery.channel or ''}")
    return new_delivery(rt, guild_id, digest_id, delivery.carries, began).but(
        channel=delivery.channel,
        due=began + SPELL + _GRACE,
        news=News(topic="roll-up", title="There was more news than could be sent one by one"),
    )


def _kind(delivery: Delivery) -> type[Notice]:
    return Attention if delivery.carries == "attention" else Activity


def _summary(notices: list[Notice], urgent: bool) -> News:
    count, topics = len(notices), Counter(notice.topic for notice in notices)
    noun = "attention item" if urgent else "announcement"
    lines = [
        ", ".join(f"{topic}: {number}" for topic, number in topics.most_common()),
        *(notice.title for notice in notices[:_MOST_TITLES]),
        *[f"and {count - _MOST_TITLES} more"] * (count > _MOST_TITLES),
    ]
    title = f"{count} more {noun}{'s' * (count != 1)} in {SPELL.seconds // 60} minutes"
    return News(topic="roll-up", title=title, detail="\n".join(lines))
