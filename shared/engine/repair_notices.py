"""One attention item for a routine that cannot run, for as long as it cannot."""

from datetime import datetime

from shared.engine.approvals import cancel_waiting_if_deleted
from shared.engine.notices import quoted, raise_attention, resolve_all_about, withdraw_attention
from shared.runtime import Runtime, races
from shared.store.records.guilds import Guild
from shared.store.records.notices import News, Verdict
from shared.store.records.routines import Entry, Routine
from shared.store.table import Key
from shared.store.transaction import Transaction


def note_verdict(tx: Transaction, entry: Entry, problem: str | None, now: datetime) -> None:
    """One action and no read, so that a sweep can note many. The telling follows as due work."""
    routine, definition = entry
    news = None
    if problem:
        news = News(
            topic="repair",
            title=f"{quoted(definition.title)} cannot run until it is repaired",
            detail=problem,
            agent_id=routine.agent_id,
            schedule_id=routine.id,
        )
    tx.overwrite(Verdict(guild_id=routine.guild_id, id=routine.id, due=now, news=news))


def note_deletion(tx: Transaction, routine: Routine, now: datetime) -> None:
    """Likewise one action. Its open items, of any topic, are then resolved."""
    tx.overwrite(Verdict(guild_id=routine.guild_id, id=routine.id, due=now, deleted=True))


def tell_verdict(rt: Runtime, key: Key) -> None:
    for _ in races():
        verdict, tx = rt.store.at(Verdict, key), Transaction()
        if not verdict:
            return
        if verdict.deleted:
            cancel_waiting_if_deleted(rt, verdict.guild_id)
            resolve_all_about(rt, verdict.guild_id, verdict.id, verdict.due)
        tx.delete(verdict)
        guild, once = (
            rt.store.get(Guild, verdict.guild_id, verdict.guild_id),
            f"repair {verdict.id}",
        )
        if not verdict.news:
            withdraw_attention(tx, rt, verdict.guild_id, once)
        elif guild and not guild.deleted:
            raise_attention(tx, rt, guild, verdict.news, once=once)
        if rt.commit(tx):
            return
