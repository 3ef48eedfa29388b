"""Typed reads and commits over a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import compress, islice
from operator import or_
from typing import TypeVar

from shared.rules.errors import Unavailable
from shared.store.record import Record
from shared.store.table import MOST_KEY_BYTES, Item, Key, Range, Table
from shared.store.transaction import Transaction

R = TypeVar("R", bound=Record)

_MOST_CACHED = 5000
_PAGE = 1000


class Loaded:
    """The result of one batch read. Each record is parsed when first asked for."""

    def __init__(
        self, items: list[Item], cache: dict[Key, Record], parsed: dict[Key, Record]
    ) -> None:
        self._items = {item.key: item for item in items}
        self._cache = cache
        self._records = parsed

    def get(self, kind: type[R], guild_id: str, record_id: str | None) -> R | None:
        return None if record_id is None else self.at(kind, kind.key_of(guild_id, record_id))

    def at(self, kind: type[R], key: Key) -> R | None:
        if key not in self._records and key in self._items:
            self._records[key] = kind.from_item(self._items[key])
            if kind.immutable:
                self._cache[key] = self._records[key]
        record = self._records.get(key)
        return record if isinstance(record, kind) else None


class Store:
    """Queries leave out what has expired. Reads by key do not, since a write needs its version."""

    def __init__(self, table: Table, now: Callable[[], datetime]) -> None:
        self.table = table
        self._now = now
        self._cache: dict[Key, Record] = {}

    def get(self, kind: type[R], guild_id: str, record_id: str) -> R | None:
        return self.at(kind, kind.key_of(guild_id, record_id))

    def at(self, kind: type[R], key: Key) -> R | None:
        if kind.immutable:
            return self.load([key]).at(kind, key)
        item = self.table.get(key)
        return kind.from_item(item) if item else None

    def get_many(self, kind: type[R], guild_id: str, ids: Iterable[str]) -> dict[str, R]:
        keys = {record_id: kind.key_of(guild_id, record_id) for record_id in ids}
        loaded = self.load(keys.values())
        return {name: record for name, key in keys.items() if (record := loaded.at(kind, key))}

    def load(self, keys: Iterable[Key], known: Iterable[Record] = ()) -> Loaded:
        """Read records of any kinds together. A `known` one is not parsed again if unchanged."""
        if len(self._cache) > _MOST_CACHED:
            self._cache = {}
        cache, wanted = self._cache, set(keys)
        parsed = {key: cache[key] for key in wanted if key in cache}
        versions: dict[tuple[Key, str | None], Record] = {}
        for record in known:
            if record.immutable:
                parsed[record.key] = record
            else:
                versions[record.key, record.version] = record
        unknown = list(wanted - parsed.keys())
        items = self.table.get_many(unknown) if unknown else []
        for item in items:
            if same := versions.get((item.key, item.version)):
                parsed[item.key] = same
        return Loaded(items, cache, parsed)

    def query(
        self,
        kind: type[R],
        guild_id: str,
        *,
        prefix: str = "",
        after: str | None = None,
        before: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[R]:
        """A guild's records of one kind, by id, strictly between `after` and `before`."""
        if prefix:
            after = max(after or "", prefix)
            before = min(filter(None, [before, prefix + "\U0010ffff"]))
        within = Range(
            kind.partition(guild_id), after, before, descending, min(limit or _PAGE, _PAGE)
        )
        now = self._now()
        records = map(kind.from_item, self.items(within))
        return list(islice((record for record in records if not record.expired(now)), limit))

    def items(self, within: Range) -> Iterator[Item]:
        """Everything in a range, read a page of its `limit` at a time."""
        if any(
            len((bound or "").encode()) > MOST_KEY_BYTES for bound in (within.after, within.before)
        ):
            return
        while True:
            page = self.table.query(within)
            yield from page
            if len(page) < within.limit:
                return
            last = page[-1].key.sk
            within = (
                replace(within, before=last) if within.descending else replace(within, after=last)
            )

    def commit_each(self, transactions: Sequence[Transaction]) -> list[bool]:
        """False is a lost race. A write that happened but reported failure counts as made."""
        if not transactions:
            return []
        again = any(tx.sent for tx in transactions)
        for tx in transactions:
            tx.sent = True
        try:
            made = self.table.commit_each([list(tx.actions.values()) for tx in transactions])
        except Unavailable:
            made = self._already_made(transactions)
            if not any(made):
                raise
        else:
            if again and not all(made):
                # It may have been made the first time, and one of its items written since.
                made = list(map(or_, made, self._already_made(transactions)))
        for tx in compress(transactions, made):
            for report in tx.reports:
                report()
        return made

    def _already_made(self, transactions: Sequence[Transaction]) -> list[bool]:
        found = self.table.get_many([key for tx in transactions for key in tx.records])
        versions = {item.version for item in found}
        return [tx.version in versions for tx in transactions]
