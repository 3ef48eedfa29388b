"""It is time to check the health of a guild's routines."""

from shared.engine.chores import take_if_due
from shared.engine.health import sweep
from shared.runtime import Runtime
from shared.store.records.sweeps import Sweep
from shared.store.table import Key


def perform(rt: Runtime, key: Key) -> None:
    if marker := take_if_due(rt, Sweep, key):
        sweep(rt, marker.guild_id)
