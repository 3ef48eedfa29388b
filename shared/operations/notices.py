"""Reading activity and attention items, and resolving the latter."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field

from shared.engine.edits import Edit
from shared.engine.notices import resolve
from shared.operations.access import found, operated_guild, require_operator, visible_guild
from shared.operations.callers import Caller
from shared.operations.editing import change
from shared.operations.listing import newest_matching
from shared.rules.errors import NotFound
from shared.rules.ids import guild_of
from shared.rules.model import Id, Model
from shared.store.records.notices import Activity, Attention, Resolved, Topic
from shared.views.guilds import notified
from shared.views.notices import AttentionPage, NoticeView, notice_views
from shared.views.pages import PAGE, Page

MOST_COUNTED = 100
_NOUN = "attention item"


class About(Model):
    """Which notices to list. Null is any."""

    agent_id: str | None = None
    schedule_id: str | None = None
    topic: Topic | None = None


class ItemSelection(Model):
    ids: Annotated[tuple[Id, ...], Field(min_length=1, max_length=PAGE)]


def list_activity(
    caller: Caller, guild_id: str, about: About, cursor: str | None = None, limit: int = PAGE
) -> Page[NoticeView]:
    visible_guild(caller, guild_id)
    items, cursor = newest_matching(caller.rt.store, Activity, guild_id, about, cursor, limit)
    return Page[NoticeView](items=notice_views(caller.rt, items), next_cursor=cursor)


def list_attention(
    caller: Caller,
    guild_id: str,
    about: About,
    status: Literal["open", "resolved"] = "open",
    cursor: str | None = None,
    limit: int = PAGE,
) -> AttentionPage:
    guild, rt = visible_guild(caller, guild_id), caller.rt
    kind = Attention if status == "open" else Resolved
    items, cursor = newest_matching(rt.store, kind, guild_id, about, cursor, limit)
    return AttentionPage.showing(
        notified(guild, rt.settings), items=notice_views(rt, items), next_cursor=cursor
    )


def count_open(caller: Caller, guild_id: str) -> int:
    """For a badge. It stops at `MOST_COUNTED`."""
    visible_guild(caller, guild_id)
    return len(caller.rt.store.query(Attention, guild_id, limit=MOST_COUNTED))


def get_attention(caller: Caller, item_id: str) -> NoticeView:
    return notice_views(caller.rt, [_visible_item(caller, item_id)])[0]


def resolve_one(caller: Caller, item_id: str) -> NoticeView:
    return _resolve(caller, guild_of(item_id), [item_id])[0]


def resolve_many(caller: Caller, guild_id: str, selection: ItemSelection) -> list[NoticeView]:
    """All of them or none."""
    visible_guild(caller, guild_id)
    if any(guild_of(item_id) != guild_id for item_id in selection.ids):
        raise NotFound(_NOUN)
    return _resolve(caller, guild_id, list(dict.fromkeys(selection.ids)))


def _resolve(caller: Caller, guild_id: str, ids: Sequence[str]) -> list[NoticeView]:
    """Changes nothing else, the log included. One that is resolved already stays as it is."""

    def one(edit: Edit, item_id: str) -> Attention:
        item = _visible_item(caller, item_id)
        if item.agent_id:
            require_operator(caller, item.agent_id)
        else:
            operated_guild(caller, guild_id)
        return item if item.resolved_at else resolve(edit.tx, item, caller.actor.name, edit.now)

    items = change(caller, guild_id, lambda edit: [one(edit, item_id) for item_id in ids])
    return notice_views(caller.rt, items)


def _visible_item(caller: Caller, item_id: str) -> Attention:
    item: Attention | None = None
    with suppress(NotFound):
        _, item = found(caller, Attention, item_id, _NOUN)
    item = item or found(caller, Resolved, item_id, _NOUN)[1]
    if caller.role == "agent":
        require_operator(caller)
    return item
