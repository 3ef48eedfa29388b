"""The table interface, and the limits that both of its implementations keep."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from shared.rules.errors import TooLarge

MOST_ACTIONS = 100
MOST_COMMIT_BYTES = 4 * 1024 * 1024
MOST_ITEM_BYTES = 400 * 1024
MOST_KEY_BYTES = 1024
LISTS = 3
ANY = "*"
"""As the expected version: whatever is there, or nothing."""
_ATTRIBUTES_BYTES = 256

giving_way: ContextVar[bool] = ContextVar("giving_way", default=False)
"""While set, a throttled commit leaves the capacity to others: it loses, as it would a race.

A lone write does not, since it may be what keeps a lease.
"""


class Key(NamedTuple):
    pk: str
    sk: str

    @property
    def kind(self) -> str:
        return self.pk.partition("#")[0]


class Item(NamedTuple):
    key: Key
    version: str
    format: int
    body: str
    due: int | None = None
    """Milliseconds since the epoch. The item is in the due index while this is set."""
    expires: int | None = None
    """Seconds since the epoch. The item may be deleted from then on, perhaps days later."""
    lists: tuple[str | None, ...] = (None,) * LISTS
    """The name that the item is filed under in each list index."""


class Due(NamedTuple):
    at: int
    key: Key


class Action(NamedTuple):
    """A put if it has an item, otherwise a delete or a check."""

    key: Key
    expected: str | None
    """The version that must be there, None for no item, or ANY."""
    item: Item | None = None
    delete: bool = False


@dataclass(frozen=True)
class Range:
    """Sort keys strictly between `after` and `before`, in one partition or list."""

    name: str
    after: str | None = None
    before: str | None = None
    descending: bool = False
    limit: int = 1000


class Table(Protocol):
    """Raises `Unavailable` when it cannot answer. A commit may then have happened or not."""

    def get(self, key: Key) -> Item | None:
        """A consistent read."""

    def get_many(self, keys: Sequence[Key]) -> list[Item]:
        """Consistent reads of those that exist, in no order."""

    def query(self, within: Range) -> list[Item]:
        """A consistent page. One shorter than the limit is the last."""

    def listed(self, index: int, within: Range) -> list[Key]:
        """A page of the keys filed under a name, by their `pk`. Eventually consistent."""

    def due(self, until: int, limit: int) -> list[Due]:
        """The earliest items due up to `until`. Eventually consistent."""

    def commit_each(self, commits: Sequence[Sequence[Action]]) -> list[bool]:
        """Make each commit atomically, apart from the others. False is a failed condition."""


def check_limits(actions: Sequence[Action]) -> None:
    if len(actions) > MOST_ACTIONS or len({action.key for action in actions}) < len(actions):
        raise ValueError(f"A commit takes up to {MOST_ACTIONS} actions, each on its own item.")
    if not all(usable(action.key) for action in actions):
        raise ValueError(f"A key has two parts, each of 1 to {MOST_KEY_BYTES} bytes.")
    sizes = [size_of(action.item) for action in actions if action.item]
    if max(sizes, default=0) > MOST_ITEM_BYTES or sum(sizes) > MOST_COMMIT_BYTES:
        raise TooLarge("This is too large to store. Make it smaller.")


def usable(key: Key) -> bool:
    return 0 < len(key.pk.encode()) <= MOST_KEY_BYTES and 0 < len(key.sk.encode()) <= MOST_KEY_BYTES


def size_of(item: Item) -> int:
    """A little over what DynamoDB counts."""
    return len(item.body.encode()) + len(item.key.pk) + len(item.key.sk) + _ATTRIBUTES_BYTES
