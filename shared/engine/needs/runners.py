"""A routine needs a model or target that can be called, and permissions that still stand."""

from collections.abc import Iterator

from shared.engine.needs import Need
from shared.engine.permissions import blockage
from shared.engine.reaching import obstacle
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition


def needs(guild: Guild, agent: Agent, definition: Definition) -> Iterator[Need]:
    model = definition.model or agent.model
    if problem := obstacle(guild, agent.runner, model) or blockage(guild, definition):
        yield Need(problem)
