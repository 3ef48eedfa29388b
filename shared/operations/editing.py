"""Making an edit: all of it or none, again after a lost race, and once for a repeated request."""

import threading
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar
from weakref import WeakValueDictionary

from shared.engine.edits import Edit
from shared.operations.callers import Caller, Repeatable
from shared.rules.errors import Invalid
from shared.rules.model import Model, digest
from shared.rules.timings.base import listed
from shared.runtime import races
from shared.store.record import Record
from shared.store.records.changes import Receipt

T = TypeVar("T")
M = TypeVar("M", bound=Model)
_RECEIPTS_KEPT = timedelta(hours=24)
_turns: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()


def change(caller: Caller, guild_id: str, work: Callable[[Edit], T]) -> T:
    """Commit what `work` stages. It may be called again, so it reads all that it depends on."""
    # Threads of one process take turns. The ledger is what keeps processes apart.
    with _turns.setdefault(guild_id, threading.RLock()):
        for _ in races():
            edit = Edit.begin(caller.rt, guild_id, caller.actor)
            result = work(edit)
            if not edit.tx.actions or caller.rt.commit(edit.tx):
                break
    return result


def create(
    caller: Caller,
    guild_id: str,
    reply: type[M],
    work: Callable[[Edit], M],
    *,
    home: str | None = None,
) -> M:
    """A change that a repeated request does not make again. It gets the first reply.

    That is kept in the guild, and goes with it, unless `home` names another place.
    """
    if not caller.repeatable:
        return change(caller, guild_id, work)
    request, place = caller.repeatable, caller.guild_id or home or guild_id
    return change(caller, guild_id, lambda edit: _once(edit, caller, request, place, reply, work))


def _once(
    edit: Edit,
    caller: Caller,
    request: Repeatable,
    home: str,
    reply: type[M],
    work: Callable[[Edit], M],
) -> M:
    vault, receipt_id = edit.rt.vault, digest(f"{caller.token_id} {request.key}")
    known = edit.rt.store.get(Receipt, home, receipt_id)
    if known and not known.expired(edit.now):
        if known.fingerprint != request.fingerprint:
            detail = "This Idempotency-Key was used for a different request. Use a new one."
            raise Invalid(detail, code="idempotency-key-reused")
        return reply.model_validate_json(vault.open(known.sealed_reply, receipt_id))
    result = work(edit)
    edit.tx.put(
        Receipt(
            guild_id=home,
            id=receipt_id,
            version=known.version if known else None,
            fingerprint=request.fingerprint,
            sealed_reply=vault.seal(result.model_dump_json(), receipt_id),
            expires_at=edit.now + _RECEIPTS_KEPT,
        )
    )
    return result


def log_difference(edit: Edit, target: Record, title: str, before: Model, after: Model) -> bool:
    """Log the fields that differ between two views of `target`. False if none does."""
    old, new = before.model_dump(mode="json"), after.model_dump(mode="json")
    if moved := [name for name in new if old[name] != new[name]]:
        words = listed([name.replace("_", " ") for name in moved])
        edit.log(
            target,
            "updated",
            f'Changed the {words} of "{title}"',
            before={name: old[name] for name in moved},
            after={name: new[name] for name in moved},
        )
    return bool(moved)
