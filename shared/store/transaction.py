"""Writes that happen together or not at all."""

import secrets
from collections.abc import Callable
from typing import TypeVar

from shared.store.record import Record
from shared.store.table import ANY, MOST_ACTIONS, Action, Key

R = TypeVar("R", bound=Record)


class Transaction:
    """Each write is conditional on the version that its record was read at.

    Writing a record again replaces the earlier write and keeps its condition.
    """

    def __init__(self) -> None:
        self.version = secrets.token_urlsafe(9)
        self.actions: dict[Key, Action] = {}
        self.records: dict[Key, Record] = {}
        self.reports: list[Callable[[], None]] = []
        """Called once this is committed: logs and counts that are true only then, and sweeps."""
        self.sent = False

    @property
    def room(self) -> int:
        return MOST_ACTIONS - len(self.actions)

    def put(self, record: R) -> R:
        """Returns the record as it will be once this is committed."""
        return self._put(record, record.version)

    def overwrite(self, record: R) -> R:
        """Put whatever is there, or is not."""
        return self._put(record, ANY)

    def delete(self, record: Record) -> None:
        self.discard(record.key, record.version)

    def discard(self, key: Key, expected: str | None = ANY) -> None:
        self.actions[key] = Action(key, self._expected(key, expected), delete=True)
        self.records.pop(key, None)

    def check(self, record: Record) -> None:
        """Commit only if the record is still as it was read."""
        self.actions.setdefault(record.key, Action(record.key, record.version))

    def latest(self, record: R) -> R:
        """The record as this transaction leaves it."""
        written = self.records.get(record.key)
        return written if isinstance(written, type(record)) else record

    def _put(self, record: R, expected: str | None) -> R:
        item = record.to_item(self.version)
        self.actions[item.key] = Action(item.key, self._expected(item.key, expected), item)
        self.records[item.key] = written = record.but(version=self.version)
        return written

    def _expected(self, key: Key, version: str | None) -> str | None:
        return self.actions[key].expected if key in self.actions else version
