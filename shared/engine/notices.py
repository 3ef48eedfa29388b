"""Telling people, in the transaction that makes the news true."""

from datetime import datetime
from typing import Literal, TypeVar

from shared.rules.channels import LONGEST_DELIVERY
from shared.rules.ids import derived_id, timed_id
from shared.rules.jobs import shown_agent_id
from shared.rules.model import storable
from shared.runtime import Runtime, races
from shared.store.records.changes import SYSTEM
from shared.store.records.channels import Delivery
from shared.store.records.guilds import Guild
from shared.store.records.notices import Activity, Attention, News, Notice, Resolved, Told
from shared.store.transaction import Transaction

N = TypeVar("N", bound=Notice)
_MOST_TITLE = 300
_MOST_DETAIL = 1000
_MOST_NAME_BYTES = 100


def raise_attention(
    tx: Transaction, rt: Runtime, guild: Guild, news: News, *, once: str | None = None
) -> Attention | None:
    """Stage an attention item, and its sending to the guild's channel or else the alarm email.

    With `once`, None means that this key has been raised before, resolved since or not. The key
    costs one read, and if two raise it together one transaction loses the race.
    """
    return _tell(tx, rt, guild, Attention, news, once)


def record_activity(
    tx: Transaction, rt: Runtime, guild: Guild, news: News, *, once: str | None = None
) -> Activity | None:
    """The same for news that needs nobody, which is never sent by email."""
    return _tell(tx, rt, guild, Activity, news, once)


def withdraw_attention(tx: Transaction, rt: Runtime, guild_id: str, once: str) -> None:
    """The cause has gone: resolve the item raised under this key, and let it be raised again."""
    if told := rt.store.get(Told, guild_id, _told_id(guild_id, once)):
        tx.delete(told)
        if item := rt.store.get(Attention, guild_id, told.notice_id):
            resolve(tx, item, SYSTEM.name, rt.clock.now())


def resolve_all_about(rt: Runtime, guild_id: str, subject_id: str, deleted_at: datetime) -> None:
    """The items of a deleted routine, or those of a deleted agent that name no routine."""
    for _ in races():
        transactions = []
        for item in rt.store.query(Attention, guild_id):
            if (item.schedule_id or item.agent_id) == subject_id and item.created_at <= deleted_at:
                transactions.append(tx := Transaction())
                resolve(tx, item, SYSTEM.name, rt.clock.now())
        if all(rt.commit_each(transactions)):
            return


def resolve(tx: Transaction, item: Attention, by: str, now: datetime) -> Resolved:
    tx.delete(item)
    return tx.overwrite(Resolved.showing(item, resolved_at=now, resolved_by=by, version=None))


def new_delivery(
    rt: Runtime,
    guild_id: str,
    delivery_id: str,
    carries: Literal["output", "activity", "attention"],
    now: datetime,
) -> Delivery:
    return Delivery(
        guild_id=guild_id,
        id=delivery_id,
        carries=carries,
        created_at=now,
        due=now,
        give_up_at=now + LONGEST_DELIVERY,
        expires_at=now + max(rt.settings.retention, 2 * LONGEST_DELIVERY),
    )


def quoted(name: str) -> str:
    """A name as a notice gives it: in quotes, and short."""
    short = name.encode()[:_MOST_NAME_BYTES].decode(errors="ignore")
    return f'"{name}"' if short == name else f'"{short}…"'


def _tell(
    tx: Transaction, rt: Runtime, guild: Guild, kind: type[N], news: News, once: str | None
) -> N | None:
    now, urgent = rt.clock.now(), kind is Attention
    kept = rt.settings.history if urgent else rt.settings.retention
    expires_at = (now + kept).replace(microsecond=0)
    notice_id = timed_id("att" if urgent else "act", guild.id, now)
    if once:
        told_id = _told_id(guild.id, once)
        told = Told(guild_id=guild.id, id=told_id, notice_id=notice_id, expires_at=expires_at)
        if told.key in tx.records or rt.store.at(Told, told.key):
            return None
        tx.put(told)
    news = news.but(
        title=storable(news.title)[:_MOST_TITLE],
        detail=storable(news.detail)[:_MOST_DETAIL],
        agent_id=shown_agent_id(news.agent_id),
    )
    notice = kind.showing(
        news, guild_id=guild.id, id=notice_id, created_at=now, expires_at=expires_at
    )
    if guild.notification_channel or (urgent and rt.settings.attention_topic):
        notice = notice.but(delivery_id=Delivery.id_for(guild.id, now, notice_id))
        tx.put(
            new_delivery(
                rt, guild.id, notice.delivery_id or "", "attention" if urgent else "activity", now
            ).but(
                **news.model_dump(include={"agent_id", "schedule_id", "run_id"}),
                channel=guild.notification_channel,
                notice_id=notice_id,
                news=news,
            )
        )
    return tx.put(notice)


def _told_id(guild_id: str, once: str) -> str:
    return derived_id("tld", guild_id, once)
