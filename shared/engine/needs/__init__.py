"""What a routine depends on. Each module's `needs(guild, agent, definition)` names some of it.

They read nothing themselves, so a routine that names no record costs no read.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from shared.discovery import modules_in
from shared.engine.reaching import unlisted
from shared.settings import Settings
from shared.store.record import Record
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition
from shared.store.store import Loaded
from shared.store.table import Key
from shared.store.transaction import Transaction


@dataclass(frozen=True)
class Need:
    """Met if its record is there and usable. One that names no record is unmet."""

    detail: str
    """What is wrong if it is unmet, and what to do."""
    kind: type[Record] | None = None
    id: str = ""
    usable: Callable[[Any], bool] = bool


def needs_of(settings: Settings, guild: Guild, agent: Agent, definition: Definition) -> list[Need]:
    """The deployment's allow-lists come first, since nothing in a guild can make up for them."""
    if problem := unlisted(settings, agent.runner, definition.model or agent.model):
        return [Need(problem)]
    modules = modules_in(__name__)
    return [need for module in modules for need in module.needs(guild, agent, definition)]


def keys_of(needs: Iterable[Need], guild_id: str) -> list[Key]:
    return [need.kind.key_of(guild_id, need.id) for need in needs if need.kind]


def first_unmet(
    needs: Sequence[Need],
    guild_id: str,
    loaded: Loaded,
    now: datetime,
    tx: Transaction | None = None,
) -> str | None:
    """From a read that included `keys_of(needs)`, and as `tx` would leave things."""
    for need in needs:
        kind = need.kind
        record = as_left(kind, kind.key_of(guild_id, need.id), loaded, tx) if kind else None
        if not record or record.expired(now) or not need.usable(record):
            return need.detail
    return None


def as_left(kind: type[Record], key: Key, loaded: Loaded, tx: Transaction | None) -> Any:
    """The record as `tx` would leave it, or None."""
    if tx and key in tx.records:
        return tx.records[key]
    return None if tx and key in tx.actions and tx.actions[key].delete else loaded.at(kind, key)
