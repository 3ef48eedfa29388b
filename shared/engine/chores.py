"""Taking a chore, so that two invocations do not do it at once."""

from datetime import timedelta
from typing import TypeVar

from shared.runtime import Runtime
from shared.store.records.chores import Chore
from shared.store.table import Key
from shared.store.transaction import Transaction

C = TypeVar("C", bound=Chore)
CHORE_LEASE = timedelta(seconds=60)


def take_if_due(rt: Runtime, kind: type[C], key: Key) -> C | None:
    """Put the chore off by a lease and return it. It comes due again if its taker dies."""
    chore, now = rt.store.at(kind, key), rt.clock.now()
    if not chore or now < chore.due:
        return None
    tx = Transaction()
    taken = tx.put(chore.but(due=now + CHORE_LEASE))
    return taken if rt.store.commit_each([tx])[0] else None
