"""The table in dictionaries, for the simulation. It passes the contract suite."""

import threading
from collections import defaultdict

from shared.store.table import ANY, Due, check_limits


class MemoryTable:
    def __init__(self):
        self.partitions = defaultdict(dict)
        self.due_index = {}
        self._lock = threading.RLock()

    def get(self, key):
        return self.partitions[key.pk].get(key.sk)

    def get_many(self, keys):
        return [item for key in dict.fromkeys(keys) if (item := self.get(key))]

    def query(self, within):
        partition = self.partitions[within.name]
        return [partition[name] for name in _page(partition, within)]

    def listed(self, index, within):
        filed = {item.key.pk: item.key for item in self if item.lists[index] == within.name}
        return [filed[name] for name in _page(filed, within)]

    def due(self, until, limit):
        return sorted(Due(at, key) for key, at in self.due_index.items() if at <= until)[:limit]

    def commit_each(self, commits):
        for actions in commits:
            check_limits(actions)
        with self._lock:
            return [self._commit(actions) for actions in commits]

    def index(self, key, due):
        if due is None:
            self.due_index.pop(key, None)
        else:
            self.due_index[key] = due

    def __iter__(self):
        return (item for partition in self.partitions.values() for item in partition.values())

    def _commit(self, actions):
        for key, expected, item, _ in actions:
            found = (stored := self.get(key)) and stored.version
            if expected not in (ANY, found) and not (item and item.version == found):
                return False
        for key, _, item, delete in actions:
            if item:
                self.partitions[key.pk][key.sk] = item
            elif delete:
                self.partitions[key.pk].pop(key.sk, None)
            if item or delete:
                self.index(key, item and item.due)
        return True


def _page(names, within):
    after, before = within.after or "", within.before or "\U0010ffff"
    inside = (name for name in names if after < name < before)
    return sorted(inside, reverse=within.descending)[: within.limit]
