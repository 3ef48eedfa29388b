"""A delivery's way from pending to delivered or failed. Each write is tied to its lease."""

from dataclasses import dataclass
from datetime import datetime

from shared.engine.chores import CHORE_LEASE
from shared.engine.digests import move_to_digest_if_flooding, written_up
from shared.engine.letters import Letter, letter_for
from shared.engine.notices import new_delivery, quoted, raise_attention
from shared.engine.sending import Trouble
from shared.rules.channels import MOST_SETBACKS, channel_id, wait_before_retry
from shared.rules.zones import wall_time, zone
from shared.runtime import Runtime, races
from shared.store.records.channels import Channel, Delivery
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.table import Key
from shared.store.transaction import Transaction
from shared.telemetry import logger


@dataclass
class Errand:
    """A delivery whose lease is ours, as we last wrote it."""

    delivery: Delivery
    guild: Guild
    channel: Channel | None
    letter: Letter | None


def take_if_due(rt: Runtime, key: Key) -> Errand | None:
    """Begin an attempt. If its sender dies, the delivery comes due again."""
    delivery, now, tx = rt.store.at(Delivery, key), rt.clock.now(), Transaction()
    if not delivery or not delivery.due or now < delivery.due:
        return None
    guild_id = delivery.guild_id
    its_channel = channel_id(guild_id, delivery.channel or "")
    loaded = rt.store.load(
        [Guild.key_of(guild_id, guild_id), Channel.key_of(guild_id, its_channel)]
    )
    guild = loaded.get(Guild, guild_id, guild_id)
    if not guild or guild.deleted:
        tx.delete(delivery)
        rt.commit(tx)
        return None
    channel = loaded.get(Channel, guild_id, its_channel)
    if move_to_digest_if_flooding(rt, delivery, channel):
        return None
    delivery = written_up(rt, delivery)
    letter = letter_for(rt, guild, delivery)
    taken = delivery.but(sending=True, due=now + CHORE_LEASE, attempts=delivery.attempts + 1)
    errand = Errand(tx.put(taken), guild, channel, letter)
    return errand if rt.commit(tx) else None


def note_progress_if_lease_held(rt: Runtime, errand: Errand, parts_sent: int) -> bool:
    """This many of its messages have arrived, and a retry need not send them again."""
    delivery, tx = errand.delivery, Transaction()
    due = rt.clock.now() + CHORE_LEASE
    written = tx.put(delivery.but(parts_sent=parts_sent, due=due))
    if made := rt.commit(tx):
        errand.delivery = written
    return made


def settle_if_lease_held(rt: Runtime, errand: Errand, trouble: Trouble | None) -> None:
    """End the attempt: delivered, to be tried again, or failed with an attention item."""
    for _ in races():
        tx = Transaction()
        settled = tx.put(_after(rt, errand.delivery, trouble, rt.clock.now()))
        if settled.status == "failed":
            _report(tx, rt, errand, settled)
        if rt.commit(tx):
            logger.info("delivery", id=settled.id, run_id=settled.run_id, status=settled.status)
            return
        stored = rt.store.at(Delivery, settled.key)
        if not stored or stored.version != errand.delivery.version:
            return


def _after(rt: Runtime, delivery: Delivery, trouble: Trouble | None, now: datetime) -> Delivery:
    delivery = delivery.but(sending=False, due=None, detail=trouble and trouble.detail)
    if not trouble:
        return delivery.but(status="delivered", finished_at=now)
    delivery = delivery.but(setbacks=delivery.setbacks + (not trouble.throttled))
    again = now + wait_before_retry(delivery.attempts, trouble.retry_after, rt.rng)
    if trouble.lasting or delivery.setbacks >= MOST_SETBACKS or again > delivery.give_up_at:
        return delivery.but(status="failed", finished_at=now)
    return delivery.but(due=again)


def _report(tx: Transaction, rt: Runtime, errand: Errand, failed: Delivery) -> None:
    """Once a day for a channel and a routine. A failed notice is not reported to its channel."""
    if not failed.channel:
        return
    guild, now, name = errand.guild, rt.clock.now(), quoted(failed.channel)
    key = f"delivery {wall_time(now, zone(guild.timezone)).date()} {failed.channel}"
    detail = f"{failed.detail} Put the channel right, then retry the delivery ({failed.id})."
    if failed.news:
        news = News(topic="delivery", title=f"Notifications are not reaching {name}", detail=detail)
        raise_attention(tx, rt, guild.but(notification_channel=None), news, once=key)
        if failed.carries == "attention" and rt.settings.attention_topic:
            by_email = Delivery.id_for(guild.id, failed.created_at, failed.id)
            about = ("agent_id", "schedule_id", "run_id", "notice_id", "news")
            fields = {field: getattr(failed, field) for field in about}
            tx.overwrite(new_delivery(rt, guild.id, by_email, "attention", now).but(**fields))
        return
    whose = quoted(str(errand.letter.data["title"])) if errand.letter else "a run"
    news = News(
        topic="delivery",
        title=f"The output of {whose} did not reach {name}",
        detail=detail,
        agent_id=failed.agent_id,
        schedule_id=failed.schedule_id,
        run_id=failed.run_id,
    )
    raise_attention(tx, rt, guild, news, once=f"{key} {failed.schedule_id}")
