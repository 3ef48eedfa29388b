"""Making an edit: all of it or none, again after a lost race, and once for a repeated request."""

import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TypeVar
from weakref import WeakValueDictionary

from shared.engine.edits import Edit
from shared.operations.callers import Caller, Repeatable
from shared.rules.english import listed
from shared.rules.errors import Conflict, Invalid
from shared.rules.model import Model, digest
from shared.runtime import races
from shared.store.record import Record
from shared.store.records.changes import Receipt
from shared.store.transaction import Transaction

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
    once = _Once(caller, caller.repeatable, caller.guild_id or home or guild_id)
    for _ in races():
        try:
            made = change(caller, guild_id, lambda edit: once.answer(edit, reply, work))
            break
        except (Invalid, Conflict):
            if once.bar_earlier_tries():
                raise
    return made


class _Once:
    def __init__(self, caller: Caller, request: Repeatable, home: str) -> None:
        self._rt = caller.rt
        self._blank = Receipt(
            guild_id=home,
            id=digest(f"{caller.token_id} {request.key}"),
            fingerprint=request.fingerprint,
        )

    def answer(self, edit: Edit, reply: type[M], work: Callable[[Edit], M]) -> M:
        vault, receipt = self._rt.vault, self._receipt(edit.now)
        if receipt.sealed_reply:
            if receipt.fingerprint != self._blank.fingerprint:
                detail = "This Idempotency-Key was used for a different request. Use a new one."
                raise Invalid(detail, code="idempotency-key-reused")
            return reply.model_validate_json(vault.open(receipt.sealed_reply, receipt.id))
        result = work(edit)
        edit.tx.put(receipt.but(sealed_reply=vault.seal(result.model_dump_json(), receipt.id)))
        return result

    def bar_earlier_tries(self) -> bool:
        """Make a refusal final: the write of a try that was answered 503 may still be on its way.

        False means that it has just landed, so there is a reply to give after all. A deletion or
        a change of rights needs none of this, since the ledger fails that write.
        """
        receipt, tx = self._receipt(self._rt.clock.now()), Transaction()
        if receipt.sealed_reply:
            return receipt.fingerprint != self._blank.fingerprint
        tx.put(receipt)
        return self._rt.commit(tx)

    def _receipt(self, now: datetime) -> Receipt:
        """The key's own if it has a reply, or else a blank one to write in its place."""
        known = self._rt.store.at(Receipt, self._blank.key)
        if known and known.sealed_reply and not known.expired(now):
            return known
        return self._blank.but(version=known and known.version, expires_at=now + _RECEIPTS_KEPT)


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
