"""An agent has come free with others waiting, or a host's hold on it has lapsed."""

from shared.engine.passing import pass_lock_if_free
from shared.runtime import Runtime
from shared.store.records.runs import Run
from shared.store.table import Key


def perform(rt: Runtime, key: Key) -> Run | None:
    return pass_lock_if_free(rt, key.sk)
