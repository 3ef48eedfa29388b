"""An item that cannot be dealt with is recorded and put off. It never stops the others."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from pydantic import ValidationError

from shared.engine.notices import raise_attention
from shared.rules.errors import TooMany, Unavailable
from shared.rules.ids import guild_of
from shared.runtime import Runtime
from shared.store.record import milliseconds
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.records.routines import Routine
from shared.store.table import Action, Key
from shared.store.transaction import Transaction
from shared.telemetry import logger

PUT_OFF = timedelta(minutes=5)


@contextmanager
def put_off_on_error(rt: Runtime, key: Key) -> Iterator[None]:
    try:
        yield
    except (Unavailable, TooMany):
        logger.exception("left_for_the_next_pass", key=key)
    except Exception:
        logger.exception("broken_item", key=key)
        item = rt.store.table.get(key)
        if item and item.due is not None:
            due = milliseconds(rt.clock.now() + PUT_OFF)
            later = item._replace(due=due, version=Transaction().version)
            rt.store.table.commit_each([[Action(key, item.version, later)]])
            if key.kind == Routine.kind:
                _tell_of_routine(rt, key)


def _tell_of_routine(rt: Runtime, key: Key) -> None:
    """Once. With no run to say why, it would otherwise stop in silence."""
    guild_id, agent_id, tx = guild_of(key.sk), None, Transaction()
    try:
        with suppress(ValidationError):
            agent_id = routine.agent_id if (routine := rt.store.at(Routine, key)) else None
        news = News(
            topic="repair",
            title=f"The routine {key.sk} is due, but no run can be made for it",
            detail="What is stored about it is lost or damaged. It is tried again every five "
            "minutes. If it does not recover, delete it and add it again: the change log has "
            "what it said.",
            agent_id=agent_id,
            schedule_id=key.sk,
        )
        if (guild := rt.store.get(Guild, guild_id, guild_id)) and raise_attention(
            tx, rt, guild, news, once=f"broken {key.sk}"
        ):
            rt.commit(tx)
    except Exception:  # The guild's own record may be what is broken.
        logger.exception("broken_item_not_told", key=key)
