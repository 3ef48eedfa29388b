"""Checks at save. A module here has any of `vet_routine`, `vet_agent` and `vet_guild`.

Each takes a `Saving` and returns its `after`, completed if need be, or refuses it.
"""

from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from shared.discovery import modules_in
from shared.engine.edits import Edit
from shared.operations.callers import Caller
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild

T = TypeVar("T")


@dataclass(frozen=True)
class Saving(Generic[T]):
    edit: Edit
    caller: Caller
    guild: Guild
    agent: Agent | None
    before: T | None
    after: T
    given: frozenset[str] = frozenset()
    """The fields that the caller named, changed or not."""

    def changed(self, name: str) -> bool:
        return self.before is None or getattr(self.before, name) != getattr(self.after, name)

    def vetted(self, noun: str) -> T:
        saving = self
        for module in modules_in(__name__):
            if vet := getattr(module, f"vet_{noun}", None):
                saving = replace(saving, after=vet(saving))
        return saving.after
