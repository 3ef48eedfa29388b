"""A routine does not run without the hooks that it names."""

from collections.abc import Iterator

from shared.engine.needs import Need
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.hooks import Lifecycle
from shared.store.records.routines import Definition


def needs(guild: Guild, agent: Agent, definition: Definition) -> Iterator[Need]:
    if name := definition.lifecycle:
        yield Need(Lifecycle.missing(name), Lifecycle, Lifecycle.id_for(guild.id, name))
