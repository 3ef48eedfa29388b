"""A chat was deleted, and its messages are not all gone."""

from shared.engine.chores import take_if_due
from shared.runtime import Runtime, races
from shared.store.records.chats import ChatPurge, Message
from shared.store.table import Key
from shared.store.transaction import Transaction

_AT_ONCE = 25
"""This many of the longest messages fit in one transaction."""


def perform(rt: Runtime, key: Key) -> None:
    if not (marker := take_if_due(rt, ChatPurge, key)):
        return
    after = None
    while after := _delete_some(rt, marker, after):
        pass
    tx = Transaction()
    tx.delete(marker)
    rt.commit(tx)


def _delete_some(rt: Runtime, marker: ChatPurge, after: str | None) -> str | None:
    """Returns the last id read. A newer message is of a chat that an import has brought back."""
    for _ in races():
        tx = Transaction()
        page = rt.store.query(
            Message, marker.guild_id, prefix=f"{marker.id}#", after=after, limit=_AT_ONCE
        )
        for message in page:
            if message.created_at <= marker.deleted_at:
                tx.delete(message)
        if not tx.actions or rt.commit(tx):
            break
    return page[-1].id if page else None
