"""A JSON document that is too large for one request, sent in parts."""

import json
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from shared.operations.access import require_operator, visible_guild
from shared.operations.callers import Caller
from shared.rules.errors import Invalid
from shared.rules.ids import new_id
from shared.rules.model import Id, Model
from shared.rules.uploads import MOST_PARTS, PART_CHARACTERS
from shared.store.records.uploads import Upload
from shared.store.transaction import Transaction

_KEPT = timedelta(minutes=15)

UploadIds = Annotated[tuple[Id, ...], Field(max_length=MOST_PARTS)]


class Part(Model):
    text: Annotated[str, Field(max_length=PART_CHARACTERS, pattern=r"^[\x00-\x7f]*$")]
    """A stretch of the document, written as ASCII JSON."""


class Uploaded(Model):
    id: str


def upload(caller: Caller, guild_id: str, part: Part) -> Uploaded:
    """Sealed, since the document may hold secrets."""
    visible_guild(caller, guild_id)
    require_operator(caller)
    rt, tx, upload_id = caller.rt, Transaction(), new_id("upl", guild_id)
    sealed = rt.vault.seal(part.text, upload_id)
    tx.put(
        Upload(guild_id=guild_id, id=upload_id, sealed=sealed, expires_at=rt.clock.now() + _KEPT)
    )
    rt.commit(tx)
    return Uploaded(id=upload_id)


def joined(caller: Caller, guild_id: str, upload_ids: tuple[str, ...]) -> object:
    """The document that these parts make, in this order."""
    rt = caller.rt
    parts, now = rt.store.get_many(Upload, guild_id, upload_ids), rt.clock.now()
    if any(each not in parts or parts[each].expired(now) for each in upload_ids):
        detail = "uploads: A part is missing, or over 15 minutes old. Send them all again."
        raise Invalid(detail, field="uploads")
    try:
        return json.loads("".join(rt.vault.open(parts[each].sealed, each) for each in upload_ids))
    except (ValueError, RecursionError):
        detail = "uploads: Together these are not JSON. Give all of the parts, in order."
        raise Invalid(detail, code="bad-json", field="uploads") from None
