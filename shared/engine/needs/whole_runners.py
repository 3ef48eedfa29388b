"""An imported agent is not called while its runner still has an export's masks."""

from collections.abc import Iterator

from shared.engine.needs import Need
from shared.rules.masking import still_masked
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition


def needs(guild: Guild, agent: Agent, definition: Definition) -> Iterator[Need]:
    for name in still_masked(agent.runner):
        yield Need(f"An export left out the secret in runner.{name[:100]}. Enter it again.")
