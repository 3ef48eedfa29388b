"""A table that reads another and keeps its own writes in memory."""

from collections.abc import Sequence
from dataclasses import replace

from shared.store.table import ANY, Action, Due, Item, Key, Range, Table, check_limits


class Rehearsal:
    """For one thread. The two indexes know nothing of what was written here."""

    def __init__(self, real: Table) -> None:
        self._real = real
        self._read: dict[Key, Item | None] = {}
        self._written: dict[str, set[str]] = {}

    @property
    def wrote(self) -> bool:
        return bool(self._written)

    def get(self, key: Key) -> Item | None:
        return next(iter(self.get_many([key])), None)

    def get_many(self, keys: Sequence[Key]) -> list[Item]:
        if unread := [key for key in keys if key not in self._read]:
            self._read |= dict.fromkeys(unread)
            self._read |= {item.key: item for item in self._real.get_many(unread)}
        return [item for key in keys if (item := self._read[key])]

    def query(self, within: Range) -> list[Item]:
        ours = self._written.get(within.name, set())
        # Asking for more makes up for any that were deleted here.
        page = self._real.query(replace(within, limit=within.limit + len(ours)))
        for item in page:
            self._read.setdefault(item.key, item)
        names = {item.key.sk for item in page} | {sk for sk in ours if _inside(within, sk)}
        keys = [Key(within.name, sk) for sk in sorted(names, reverse=within.descending)]
        return self.get_many(keys)[: within.limit]

    def listed(self, index: int, within: Range) -> list[Key]:
        return self._real.listed(index, within)

    def due(self, until: int, limit: int) -> list[Due]:
        return self._real.due(until, limit)

    def commit_each(self, commits: Sequence[Sequence[Action]]) -> list[bool]:
        return [self._commit(actions) for actions in commits]

    def _commit(self, actions: Sequence[Action]) -> bool:
        check_limits(actions)
        conditions = {each.key: each.expected for each in actions if each.expected != ANY}
        versions = {item.key: item.version for item in self.get_many(list(conditions))}
        if any(versions.get(key) != expected for key, expected in conditions.items()):
            return False
        for action in actions:
            if action.item or action.delete:
                self._read[action.key] = action.item
                self._written.setdefault(action.key.pk, set()).add(action.key.sk)
        return True


def _inside(within: Range, sk: str) -> bool:
    return (not within.after or sk > within.after) and (not within.before or sk < within.before)
