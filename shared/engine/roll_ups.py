"""Announcements past a routine's daily share, gathered into a summary for each hour."""

from datetime import timedelta

from shared.engine.closing import Closing
from shared.engine.notices import quoted, raise_attention, record_activity
from shared.rules.announcing import MOST_ANNOUNCEMENTS, cost_in_words
from shared.rules.runs import Status
from shared.runtime import Runtime, races
from shared.store.records.guilds import Guild
from shared.store.records.notices import News, RollUp
from shared.store.records.routines import Entry, Routine
from shared.store.table import Key
from shared.store.transaction import Transaction


def roll_up(closing: Closing, entry: Entry) -> None:
    run, hour = closing.run, closing.now.replace(minute=0, second=0, microsecond=0)
    roll_id = f"{entry.routine.id}#{hour:%Y%m%d%H}"
    roll = closing.scene.rt.store.get(RollUp, run.guild_id, roll_id) or RollUp(
        guild_id=run.guild_id,
        id=roll_id,
        due=hour + timedelta(hours=1),
        schedule_id=entry.routine.id,
        agent_id=run.agent_id,
        title=entry.definition.title,
    )
    if run.status is Status.FAILED:
        roll = roll.but(failed=roll.failed + 1, run_id=run.id, last_error=run.detail)
    else:
        roll = roll.but(succeeded=roll.succeeded + 1, run_id=roll.run_id if roll.failed else run.id)
    if run.cost_usd is not None:
        roll = roll.but(cost_usd=round((roll.cost_usd or 0) + run.cost_usd, 8))
    closing.tx.put(roll)


def summarise_if_due(rt: Runtime, key: Key) -> None:
    """A summary with a failure in it is an attention item, unless its routine has been deleted."""
    for _ in races():
        roll, tx = rt.store.at(RollUp, key), Transaction()
        if not roll or rt.clock.now() < roll.due:
            return
        tx.delete(roll)
        if (guild := rt.store.get(Guild, roll.guild_id, roll.guild_id)) and not guild.deleted:
            urgent = roll.failed and rt.store.get(Routine, guild.id, roll.schedule_id)
            (raise_attention if urgent else record_activity)(tx, rt, guild, _summary(roll))
        if rt.commit(tx):
            return


def _summary(roll: RollUp) -> News:
    sentences = [
        f"Last error: {roll.last_error}" if roll.last_error else "",
        f"Cost: {cost_in_words(roll.cost_usd)}.",
        f"Past {MOST_ANNOUNCEMENTS} announcements in a day, it has one summary an hour.",
    ]
    return News(
        topic="roll-up",
        title=f"{quoted(roll.title)} this hour: {roll.succeeded} succeeded, {roll.failed} failed",
        detail=" ".join(filter(None, sentences)),
        agent_id=roll.agent_id,
        schedule_id=roll.schedule_id,
        run_id=roll.run_id,
        cost_usd=roll.cost_usd,
    )
