"""`expect_success_within`: a clock that each success winds again."""

from datetime import datetime, timedelta

from shared.store.records.notices import Expectation
from shared.store.records.routines import Entry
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
