"""A routine does not run without the hooks that it names."""

from collections.abc import Iterator

from shared.engine.needs import Need
from shared.rules.runners import MASK
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.hooks import Lifecycle
from shared.store.records.routines import Definition


def needs(guild: Guild, agent: Agent, definition: Definition) -> Iterator[Need]:
    if name := definition.lifecycle:
        its_id = Lifecycle.id_for(guild.id, name)
        yield Need(Lifecycle.missing(name), Lifecycle, its_id)
        detail = (
            f'The lifecycle "{name}" was imported without a part of its address. Enter it again.'
        )
        yield Need(detail, Lifecycle, its_id, _whole)


def _whole(lifecycle: Lifecycle) -> bool:
    return MASK not in f"{lifecycle.prepare_url} {lifecycle.finalize_url}"
