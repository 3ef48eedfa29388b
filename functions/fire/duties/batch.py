"""A batch, or its undoing, was cut short."""

from contextlib import suppress

from shared.engine.chores import CHORE_LEASE
from shared.operations.batches import finish_batch
from shared.rules.errors import NotFound
from shared.runtime import Runtime
from shared.store.records.batches import Batch
from shared.store.table import Key
from shared.store.transaction import Transaction


def perform(rt: Runtime, key: Key) -> None:
    batch, now = rt.store.at(Batch, key), rt.clock.now()
    if batch and batch.due and batch.due <= now:
        tx = Transaction()
        tx.put(batch.but(due=now + CHORE_LEASE))
        if rt.commit(tx):
            # Its guild may be deleted meanwhile, and the batch with it.
            with suppress(NotFound):
                finish_batch(rt, batch.id)
