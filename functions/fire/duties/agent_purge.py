"""An agent was deleted, and what belongs to it is not all gone."""

from shared.engine.chores import take_if_due
from shared.operations.purging import purge_agent
from shared.runtime import Runtime
from shared.store.records.chores import AgentPurge
from shared.store.table import Key


def perform(rt: Runtime, key: Key) -> None:
    if marker := take_if_due(rt, AgentPurge, key):
        purge_agent(rt, marker)
