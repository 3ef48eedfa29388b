"""The base of everything that is stored."""

from datetime import datetime
from typing import ClassVar, Self

from pydantic import ConfigDict, Field
from pydantic_core import to_json

from shared.rules.errors import Unavailable
from shared.rules.model import Model
from shared.store.table import LISTS, Item, Key

FORMAT = 1
NO_GUILD = "all"


class Record(Model):
    """One item, at `<kind>#<guild>` and its id unless `key_of` says otherwise."""

    model_config = ConfigDict(extra="ignore")

    kind: ClassVar[str]
    immutable: ClassVar[bool] = False
    """Whether its id fixes its content, so that a copy in memory stays true."""
    goes_with_agent: ClassVar[bool] = False
    """Whether it is deleted with the agent that its `agent_id`, or the start of its id, names."""
    implied: ClassVar[set[str] | None] = None
    """Fields left out of the body, since `implied_by` has them from the rest of the item."""

    guild_id: str
    id: str
    version: str | None = Field(default=None, exclude=True)
    """The version that was read, or None for a record that is not stored yet."""
    expires_at: datetime | None = None

    @classmethod
    def partition(cls, guild_id: str) -> str:
        return f"{cls.kind}#{guild_id}"

    @classmethod
    def key_of(cls, guild_id: str, record_id: str) -> Key:
        return Key(cls.partition(guild_id), record_id)

    @property
    def key(self) -> Key:
        return self.key_of(self.guild_id, self.id)

    @property
    def due_at(self) -> datetime | None:
        """When the duty named after its kind is to be performed on it."""
        return None

    @property
    def punctual(self) -> bool:
        """Whether its due time matters to the second. If not, the next pass is soon enough."""
        return True

    @property
    def lists(self) -> tuple[str | None, ...]:
        return (None,) * LISTS

    def expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def to_item(self, version: str) -> Item:
        due = milliseconds(due_at) if (due_at := self.due_at) else None
        expires = int(self.expires_at.timestamp()) + 1 if self.expires_at else None
        body = self.model_dump_json(exclude=self.implied, exclude_defaults=True)
        return Item(self.key, version, FORMAT, body, due, expires, self.lists)

    @classmethod
    def from_item(cls, item: Item) -> Self:
        if item.format > FORMAT:
            raise Unavailable("This data was written by a newer Routines. Upgrade to read it.")
        rest = to_json(cls.implied_by(item) | {"version": item.version}).decode()
        return cls.model_validate_json(f"{item.body[:-1]},{rest[1:]}")

    @classmethod
    def implied_by(cls, item: Item) -> dict[str, object]:
        return {}


def milliseconds(instant: datetime) -> int:
    """Since the epoch, rounded up so that nothing is found due early."""
    return int(instant.replace(microsecond=0).timestamp()) * 1000 - (-instant.microsecond // 1000)
