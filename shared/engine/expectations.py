"""`expect_success_within`: a clock that each success winds again."""

from datetime import datetime, timedelta

from shared.engine.notices import quoted, raise_attention
from shared.rules.announcing import span_in_words
from shared.rules.runs import Status
from shared.runtime import Runtime, races
from shared.store.records.guilds import Guild
from shared.store.records.notices import Expectation, News
from shared.store.records.routines import Definition, Entry, Routine
from shared.store.table import Key
from shared.store.transaction import Transaction


def expect_success(tx: Transaction, entry: Entry, since: datetime | None = None) -> None:
    """Count from `since`, or else the last success or the creation. Nothing, if none is expected.

    An expectation that is no longer wanted is dropped when it falls due.
    """
    routine, definition = entry
    if definition.expect_success_within:
        since = since or routine.last_success_at or routine.created_at
        due = since + timedelta(seconds=definition.expect_success_within)
        tx.overwrite(Expectation(guild_id=routine.guild_id, id=routine.id, due=due))


def report_if_overdue(rt: Runtime, key: Key) -> None:
    """Once, until a success winds the clock again. A pause is no excuse, but a finished plan is."""
    for _ in races():
        expectation, tx = rt.store.at(Expectation, key), Transaction()
        if not expectation or rt.clock.now() < expectation.due:
            return
        tx.delete(expectation)
        guild_id = expectation.guild_id
        guild = rt.store.get(Guild, guild_id, guild_id)
        routine = rt.store.get(Routine, guild_id, expectation.id)
        definition = routine and rt.store.get(Definition, guild_id, routine.definition_id)
        if guild and not guild.deleted and routine and definition:
            _report(tx, rt, guild, Entry(routine, definition))
        if rt.commit(tx):
            return


def _report(tx: Transaction, rt: Runtime, guild: Guild, entry: Entry) -> None:
    routine, definition = entry
    done = routine.ended and (routine.last_status is Status.SUCCEEDED or routine.paused == "ended")
    if not definition.expect_success_within or done:
        return
    span = span_in_words(timedelta(seconds=definition.expect_success_within))
    last = routine.last_success_at
    since = f"Its last success began at {last:%Y-%m-%d %H:%M} UTC." if last else "It never has."
    news = News(
        topic="overdue",
        title=f"{quoted(definition.title)} has not succeeded for {span}",
        detail=f"{since} {_likely_cause(guild, routine)}",
        agent_id=routine.agent_id,
        schedule_id=routine.id,
        run_id=routine.last_run_id,
    )
    raise_attention(tx, rt, guild, news)


def _likely_cause(guild: Guild, routine: Routine) -> str:
    if routine.paused:
        return "It is paused."
    if not guild.routines_enabled:
        return "The guild's routines are switched off."
    if routine.active_run_id or routine.approval_run_id:
        return "Its latest run has not finished."
    if routine.waiter_id or routine.queued:
        return "It is waiting for its agent."
    if routine.last_reason:
        return f"Its last run ended as {routine.last_status} ({routine.last_reason})."
    return "Nothing has woken it in that time."
