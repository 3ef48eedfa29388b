"""A guild was switched on, and its held routines were not all released."""

from shared.engine.chores import take_if_due
from shared.engine.holding import release_guild
from shared.runtime import Runtime
from shared.store.records.chores import Release
from shared.store.table import Key


def perform(rt: Runtime, key: Key) -> None:
    if marker := take_if_due(rt, Release, key):
        release_guild(rt, marker)
