"""A filtered page of records whose ids sort by time."""

from typing import TypeVar

from shared.rules.model import Model
from shared.store.record import Record
from shared.store.store import Store

R = TypeVar("R", bound=Record)
_MOST_EXAMINED = 1000


def newest_matching(
    store: Store, kind: type[R], guild_id: str, wanted: Model, cursor: str | None, limit: int
) -> tuple[list[R], str | None]:
    """Those that equal `wanted` in each field that it gives, and the cursor to go on from.

    With a filter, a page may be short and yet not the last.
    """
    filters = {name: value for name, value in wanted if value}
    most = _MOST_EXAMINED if filters else limit
    examined = store.query(kind, guild_id, before=cursor, descending=True, limit=most + 1)
    matching = [
        record
        for record in examined[:most]
        if all(getattr(record, name) == value for name, value in filters.items())
    ]
    if len(matching) > limit:
        return matching[:limit], matching[limit - 1].id
    return matching, examined[most - 1].id if len(examined) > most else None
