"""A guild, its people and their tokens."""

from datetime import datetime
from typing import ClassVar

from shared.rules.options import GuildOptions, Role
from shared.rules.permissions import Withdrawals
from shared.store.record import NO_GUILD, Record
from shared.store.records.agents import Spend


class Guild(Record, GuildOptions):
    kind: ClassVar = "guild"

    name: str
    created_at: datetime
    enabled_at: datetime | None = None
    """When its routines were last switched back on."""
    disabled_at: datetime | None = None
    halt: str | None = None
    """The batch that is pausing its routines. Until that is done, all of them are held."""
    withdrawals: Withdrawals | None = None
    deleted: bool = False
    sample: bool = False
    spend: Spend | None = None
    """Rolled up from its agents' locks after their runs, and only while it has a budget."""
    former_zones: tuple[tuple[datetime, str | None], ...] = ()
    """Until when it had each earlier zone, oldest first. A day is counted in the zone it had."""
    follows_runs: bool = False
    """Whether a trigger has ever listened for the outcome of a run."""

    @classmethod
    def partition(cls, guild_id: str) -> str:
        return super().partition(NO_GUILD)


class Person(Record):
    kind: ClassVar = "person"

    name: str
    role: Role
    agent_ids: tuple[str, ...] | None = None
    """The agents that they may change, or None for all."""
    timezone: str | None = None
    created_at: datetime
    left_at: datetime | None = None


class Token(Record):
    kind: ClassVar = "token"
    goes_with_agent: ClassVar = True

    person_id: str
    role: Role
    agent_id: str | None = None
    agent_ids: tuple[str, ...] | None = None
    hash: str
    created_at: datetime
