"""An item that cannot be dealt with is recorded and put off. It never stops the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from shared.rules.errors import TooMany, Unavailable
from shared.runtime import Runtime
from shared.store.record import milliseconds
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
