"""The guild-wide writes that ending a run leaves for afterwards, made one at a time."""

from datetime import datetime, timedelta

from shared.engine.budgets import budget_key, budget_news, guild_allowances
from shared.engine.edits import Edit
from shared.engine.notices import raise_attention
from shared.operations.callers import Caller
from shared.operations.editing import change
from shared.rules.zones import wall_time, zone
from shared.runtime import Runtime, races
from shared.store.records.agents import Lock, Spend, spent_on
from shared.store.records.budgets import FormerSpend, Spent
from shared.store.records.changes import SYSTEM
from shared.store.records.guilds import Guild
from shared.store.records.notices import LateChange
from shared.store.store import Store
from shared.store.table import Key
from shared.store.transaction import Transaction

_CHANGES_A_COMMIT = 40
_OVER_A_DAY = timedelta(hours=26)


def log_late_changes(rt: Runtime, key: Key) -> None:
    """This one, and whichever others of its guild are waiting."""

    def work(edit: Edit) -> None:
        waiting = rt.store.query(LateChange, edit.guild_id, limit=_CHANGES_A_COMMIT)
        guild = rt.store.get(Guild, edit.guild_id, edit.guild_id) if waiting else None
        for late in sorted(waiting, key=lambda late: late.due):
            edit.tx.delete(late)
            if guild and not guild.deleted:
                edit.append(late.change)

    while late := rt.store.at(LateChange, key):
        change(Caller(rt, "admin", SYSTEM), late.guild_id, work)


def total_guild_spend(rt: Runtime, key: Key) -> None:
    """Bring the guild's total up to date for this agent and all others whose spend has moved."""

    def work(edit: Edit) -> None:
        # Read before the locks, so that a run which ends meanwhile leaves its mark standing.
        if marks := rt.store.query(Spent, edit.guild_id):
            _write_total(rt, edit.guild_id, barred=any(mark.barred for mark in marks))
            clearings = [Transaction() for _ in marks]
            for tx, mark in zip(clearings, marks, strict=True):
                tx.delete(mark)
            rt.commit_each(clearings)

    if mark := rt.store.at(Spent, key):
        change(Caller(rt, "admin", SYSTEM), mark.guild_id, work)


def spend_of(store: Store, guild: Guild, now: datetime) -> Spend:
    """Today's, from its agents' locks."""
    day = wall_time(now, zone(guild.timezone)).date()
    by_agent = {lock.id: lock.spend for lock in store.query(Lock, guild.id)}
    by_agent = {former.id: former.spend for former in store.query(FormerSpend, guild.id)} | by_agent
    spends = [spent_on(day, spend) for spend in by_agent.values()]
    runs, usd = sum(each.runs for each in spends), sum(each.usd for each in spends)
    return spent_on(day, None, runs=runs, usd=usd)


def keep_spend_of(rt: Runtime, guild_id: str, agent_id: str) -> None:
    """Before an agent's lock is deleted, so that the guild gets none of its budget back."""
    guild, lock = rt.store.get(Guild, guild_id, guild_id), rt.store.get(Lock, guild_id, agent_id)
    if guild and guild.budget and lock and lock.spend:
        tx, until = Transaction(), rt.clock.now() + _OVER_A_DAY
        tx.overwrite(
            FormerSpend(guild_id=guild_id, id=agent_id, spend=lock.spend, expires_at=until)
        )
        rt.commit(tx)


def _write_total(rt: Runtime, guild_id: str, *, barred: bool) -> None:
    for _ in races():
        guild, tx = rt.store.get(Guild, guild_id, guild_id), Transaction()
        if not guild or guild.deleted:
            return
        spend = spend_of(rt.store, guild, rt.clock.now())
        if spend != guild.spend:
            guild = tx.put(guild.but(spend=spend))
        for allowance in guild_allowances(guild, None, spend.day):
            if allowance.state != "ok":
                over = barred and allowance.state == "spent"
                news = budget_news(allowance, guild.name, barred=over)
                once = budget_key(news, allowance, guild.id, spend.day)
                raise_attention(tx, rt, guild, news, once=once)
        if not tx.actions or rt.commit(tx):
            return
