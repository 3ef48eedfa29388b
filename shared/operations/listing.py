"""A page of a guild's records, and the cursor to go on from."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from shared.rules.model import Model
from shared.store.record import Record
from shared.store.store import Store
from shared.views.pages import cut

R = TypeVar("R", bound=Record)
_MOST_EXAMINED = 1000


def in_order(
    store: Store, kind: type[R], guild_id: str, cursor: str | None, limit: int
) -> tuple[Sequence[R], str | None]:
    return cut(store.query(kind, guild_id, after=cursor, limit=limit + 1), limit)


def newest_first(
    store: Store,
    kind: type[R],
    guild_id: str,
    cursor: str | None,
    limit: int,
    *,
    where: Callable[[R], bool] = lambda _: True,
    among: int | None = None,
) -> tuple[Sequence[R], str | None]:
    """Those wanted `among` so many, so with a filter a page may be short and yet not the last."""
    most = among or limit
    newest = store.query(kind, guild_id, before=cursor, descending=True, limit=most + 1)
    examined, further = cut(newest, most)
    page, more = cut(list(filter(where, examined)), limit)
    return page, more or further


def newest_matching(
    store: Store, kind: type[R], guild_id: str, wanted: Model, cursor: str | None, limit: int
) -> tuple[Sequence[R], str | None]:
    """Those that equal `wanted` in each field that it gives."""
    filters = {name: value for name, value in wanted if value}

    def matches(record: R) -> bool:
        return all(getattr(record, name) == value for name, value in filters.items())

    among = _MOST_EXAMINED if filters else None
    return newest_first(store, kind, guild_id, cursor, limit, where=matches, among=among)
