"""A guild was deleted."""

from shared.engine.chores import take_if_due
from shared.operations.purging import purge_guild
from shared.runtime import Runtime
from shared.store.records.chores import GuildPurge
from shared.store.table import Key


def perform(rt: Runtime, key: Key) -> None:
    if marker := take_if_due(rt, GuildPurge, key):
        purge_guild(rt, marker)
