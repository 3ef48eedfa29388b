"""The table in one SQLite file, for `routines serve`.

Rows travel as one JSON value for each statement. sqlite3 gives up the interpreter lock at every
row, and winning it back from a busy thread costs far more than the row does.
"""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from pydantic_core import from_json, to_json

from shared.rules.errors import Unavailable
from shared.store.table import ANY, LISTS, Action, Due, Item, Key, Range, check_limits

_SCHEMA = """
CREATE TABLE IF NOT EXISTS items (
    pk TEXT NOT NULL, sk TEXT NOT NULL, version TEXT NOT NULL, format INTEGER NOT NULL,
    body TEXT NOT NULL, due INTEGER, expires INTEGER, list0 TEXT, list1 TEXT, list2 TEXT,
    PRIMARY KEY (pk, sk)
);
CREATE INDEX IF NOT EXISTS by_due ON items (due, pk, sk) WHERE due IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_expiry ON items (expires) WHERE expires IS NOT NULL;
""" + "".join(
    f"CREATE INDEX IF NOT EXISTS by_list{n} ON items (list{n}, pk, sk) WHERE list{n} IS NOT NULL;"
    for n in range(LISTS)
)
_COLUMNS = "pk, sk, version, format, body, due, expires, list0, list1, list2"
_WANTED = """json_each(?) AS wanted CROSS JOIN items
    ON pk = json_extract(wanted.value, '$[0]') AND sk = json_extract(wanted.value, '$[1]')"""
_PUT = f"""INSERT INTO items ({_COLUMNS})
    SELECT {", ".join(f"json_extract(value, '$[{n}]')" for n in range(7 + LISTS))}
    FROM json_each(?) WHERE true
    ON CONFLICT DO UPDATE SET ({_COLUMNS.removeprefix("pk, sk, ")}) =
        ({", ".join(f"excluded.{name}" for name in _COLUMNS.split(", ")[2:])})"""
_DELETE = f"DELETE FROM items WHERE rowid IN (SELECT items.rowid FROM {_WANTED})"
_LAST_KEY = "\U0010ffff"


class SqliteTable:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._readers: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        self._write_lock = threading.Lock()
        with _unavailable_on_error():
            self._writer = self._connect()
            self._writer.execute("PRAGMA journal_mode = WAL")
            self._writer.execute("PRAGMA synchronous = FULL")
            # Pages. A herd writes thousands, and should seldom wait while they are copied.
            self._writer.execute("PRAGMA wal_autocheckpoint = 8000")
            self._writer.executescript(_SCHEMA)

    def get(self, key: Key) -> Item | None:
        return next(iter(self.get_many([key])), None)

    def get_many(self, keys: Sequence[Key]) -> list[Item]:
        return [_item(row) for row in self._read(_COLUMNS, _WANTED, _json(list(set(keys))))]

    def query(self, within: Range) -> list[Item]:
        items = [_item(row) for row in self._page(_COLUMNS, "pk", "sk", within)]
        return sorted(items, reverse=within.descending)

    def listed(self, index: int, within: Range) -> list[Key]:
        rows = self._page("pk, sk", f"list{index}", "pk", within)
        return sorted((Key(*row) for row in rows), reverse=within.descending)

    def due(self, until: int, limit: int) -> list[Due]:
        source = "(SELECT due, pk, sk FROM items WHERE due <= ? ORDER BY due LIMIT ?)"
        rows = self._read("due, pk, sk", source, until, limit)
        return sorted(Due(at, Key(pk, sk)) for at, pk, sk in rows)

    def commit_each(self, commits: Sequence[Sequence[Action]]) -> list[bool]:
        """All in one SQLite transaction, so that they share one flush to disk."""
        for actions in commits:
            check_limits(actions)
        keys = _json([action.key for actions in commits for action in actions])
        with self._writing() as db:
            versions = {Key(pk, sk): v for pk, sk, v in _rows(db, "pk, sk, version", _WANTED, keys)}
            writes: dict[Key, Item | None] = {}
            results = [_stage(actions, versions, writes) for actions in commits]
            if puts := [[*item.key, *item[1:-1], *item.lists] for item in writes.values() if item]:
                db.execute(_PUT, [_json(puts)])
            if deletes := [key for key, item in writes.items() if item is None]:
                db.execute(_DELETE, [_json(deletes)])
        return results

    def delete_expired(self, now: int, limit: int) -> int:
        """What DynamoDB's time to live does."""
        expired = "SELECT rowid FROM items WHERE expires <= ? LIMIT ?"
        with self._writing() as db:
            return db.execute(
                f"DELETE FROM items WHERE rowid IN ({expired})", [now, limit]
            ).rowcount

    def close(self) -> None:
        while not self._readers.empty():
            self._readers.get().close()
        with self._write_lock:
            self._writer.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, 10, isolation_level=None, check_same_thread=False)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock, _unavailable_on_error(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    def _page(self, columns: str, partition: str, order: str, within: Range) -> list[list[Any]]:
        source = f"""(SELECT {columns} FROM items WHERE {partition} = ? AND {order} > ?
            AND {order} < ? ORDER BY {order} {"DESC" * within.descending} LIMIT ?)"""
        bounds = within.after or "", within.before or _LAST_KEY
        return self._read(columns, source, within.name, *bounds, within.limit)

    def _read(self, columns: str, source: str, *values: object) -> list[list[Any]]:
        with _unavailable_on_error():
            try:
                reader = self._readers.get_nowait()
            except Empty:
                reader = self._connect()
            try:
                return _rows(reader, columns, source, *values)
            finally:
                self._readers.put(reader)


def _stage(
    actions: Sequence[Action], versions: dict[Key, str | None], writes: dict[Key, Item | None]
) -> bool:
    """Add a commit to `writes` if its conditions hold after the commits before it."""
    for key, expected, item, _ in actions:
        found = versions.get(key)
        if expected not in (ANY, found) and not (item and item.version == found):
            return False
    for key, _, item, delete in actions:
        if item or delete:
            writes[key] = item
            versions[key] = item.version if item else None
    return True


def _rows(db: sqlite3.Connection, columns: str, source: str, *values: object) -> list[list[Any]]:
    query = f"SELECT json_group_array(json_array({columns})) FROM {source}"
    rows: list[list[Any]] = from_json(db.execute(query, values).fetchall()[0][0])
    return rows


def _json(value: object) -> str:
    return to_json(value).decode()


def _item(row: list[Any]) -> Item:
    return Item(Key(row[0], row[1]), row[2], row[3], row[4], row[5], row[6], tuple(row[7:]))


@contextmanager
def _unavailable_on_error() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        detail = f"The data file cannot be used: {error}. Check its disk, then try again."
        raise Unavailable(detail) from error
