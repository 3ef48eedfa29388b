"""Reading the change log, as a list and as a stream."""

from datetime import timedelta

from shared.operations.access import visible_guild
from shared.operations.callers import Caller
from shared.operations.listing import newest_first
from shared.store.records.changes import Change
from shared.views.changes import ChangeView
from shared.views.pages import PAGE, Page

_JUST_NOW = timedelta(minutes=1)
_MOST_A_REPLY = 200


def list_changes(
    caller: Caller, guild_id: str, cursor: str | None = None, limit: int = PAGE
) -> Page[ChangeView]:
    visible_guild(caller, guild_id)
    changes, cursor = newest_first(caller.rt.store, Change, guild_id, cursor, limit)
    return Page[ChangeView](
        items=[ChangeView.showing(each) for each in changes], next_cursor=cursor
    )


def changes_after(caller: Caller, guild_id: str, seen: int | None) -> tuple[list[Change], int]:
    """The changes after the one numbered `seen`, oldest first, and the number to go on from.

    A new listener gets the last minute's, so that none is lost between its first read and this.
    """
    visible_guild(caller, guild_id)
    store = caller.rt.store
    if seen is not None:
        changes = store.query(Change, guild_id, after=Change.id_for(seen), limit=_MOST_A_REPLY)
        return changes, int(changes[-1].id) if changes else seen
    newest = store.query(Change, guild_id, descending=True, limit=PAGE)
    since = caller.rt.clock.now() - _JUST_NOW
    return [each for each in reversed(newest) if each.created_at >= since], int(newest[0].id)
