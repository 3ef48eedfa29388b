"""What DynamoDB would bill for the use of a table, on either engine.

No emulator bills reads by size or bills a failed write, so the rules are applied here. The artifact
tests hold the requests and the write units against what ministack sees.
"""

import threading
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import ceil

from shared.store.dynamo import SHARDS, _attributes

_READ_BYTES, _WRITE_BYTES, _PAGE_BYTES = 4096, 1024, 1024 * 1024
_INDEX_KEY_BYTES = 40
_KEYS_A_BATCH = 100


@dataclass
class Bill:
    calls: Counter = field(default_factory=Counter)
    """Requests by DynamoDB operation."""
    read_units: float = 0
    write_units: int = 0
    """With those of the indexes."""
    due_write_units: int = 0
    """Those of the due index alone."""

    @property
    def requests(self):
        return self.calls.total()


class MeteredTable:
    """Stands in for the table that it wraps."""

    def __init__(self, table):
        self._table = table
        self._bills = []
        self._lock = threading.Lock()

    def __getattr__(self, name):
        return getattr(self._table, name)

    @contextmanager
    def billing(self):
        """Gives a `Bill` of what every thread does until the block ends."""
        bill = Bill()
        self._bills = [*self._bills, bill]
        try:
            yield bill
        finally:
            self._bills = [other for other in self._bills if other is not bill]

    def get(self, key):
        item = self._table.get(key)
        self._charge("GetItem", reads=_units(size_of(item), _READ_BYTES))
        return item

    def get_many(self, keys):
        items, asked = self._table.get_many(keys), len(set(keys))
        reads = sum(_units(size_of(item), _READ_BYTES) for item in items) + asked - len(items)
        self._charge("BatchGetItem", ceil(asked / _KEYS_A_BATCH), reads=reads)
        return items

    def query(self, within):
        items = self._table.query(within)
        size = sum(map(size_of, items))
        self._charge("Query", _units(size, _PAGE_BYTES), reads=_units(size, _READ_BYTES))
        return items

    def listed(self, index, within):
        keys = self._table.listed(index, within)
        self._charge_index(keys, partitions=1)
        return keys

    def due(self, until, limit):
        dues = self._table.due(until, limit)
        self._charge_index([due.key for due in dues], partitions=SHARDS)
        return dues

    def commit_each(self, commits):
        if not self._bills:
            return self._table.commit_each(commits)
        keys = [action.key for actions in commits for action in actions]
        before = {item.key: item for item in self._table.get_many(keys)}
        results = self._table.commit_each(commits)
        for actions, made in zip(commits, results, strict=True):
            if actions:
                self._charge_commit(actions, before, made)
        return results

    def _charge_commit(self, actions, before, made):
        plain = len(actions) == 1 and actions[0].item
        writes = moves = 0
        for action in actions:
            old = before.get(action.key)
            size = max(size_of(old), size_of(action.item))
            writes += _units(size, _WRITE_BYTES) * (1 if plain else 2)
            if made and (action.item or action.delete):
                indexes = _indexes_written(old, action.item)
                writes, moves = writes + len(indexes), moves + indexes.count(0)
        self._charge("PutItem" if plain else "TransactWriteItems", writes=writes, moves=moves)

    def _charge_index(self, keys, partitions):
        """Reads of an index are eventually consistent, at half the price."""
        size = sum(len(key.pk) + len(key.sk) + _INDEX_KEY_BYTES for key in keys) / partitions
        pages, units = _units(size, _PAGE_BYTES), _units(size, _READ_BYTES)
        self._charge("Query", pages * partitions, reads=units * partitions / 2)

    def _charge(self, operation, requests=1, reads=0, writes=0, moves=0):
        with self._lock:
            for bill in self._bills:
                bill.calls[operation] += requests
                bill.read_units += reads
                bill.write_units += writes
                bill.due_write_units += moves


def size_of(item):
    """In bytes, as DynamoDB counts: names and values, with two digits of a number to a byte."""
    return sum(
        len(name) + (len(value["S"].encode()) if "S" in value else ceil(len(value["N"]) / 2) + 1)
        for name, value in (_attributes(item) if item else {}).items()
    )


def _units(size, unit):
    return max(1, ceil(size / unit))


def _indexes_written(old, new):
    """One write to leave an index and one to enter it. The due index is number 0."""
    before, after = (
        {*enumerate((item.due, *item.lists))} if item else set() for item in (old, new)
    )
    return [index for index, place in before ^ after if place is not None]
