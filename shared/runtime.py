"""Everything outside the process that the functions use, and commits that tell the right one."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

from shared.clock import Clock
from shared.rules.errors import TooMany, Unavailable
from shared.rules.model import Model
from shared.settings import Settings
from shared.store.record import NO_GUILD, milliseconds
from shared.store.records.chores import Shift
from shared.store.store import Store
from shared.store.table import Due
from shared.store.transaction import Transaction
from shared.telemetry import logger
from shared.turns import Turns
from shared.vault import Vault

HORIZON = timedelta(seconds=95)
"""The longest the index goes unread: from a second pass to a tick at the end of the next minute."""
SLICE = 250
"""The most work for one invocation. Each run holds one of Lambda's 1,024 file descriptors."""
_WATCH_MARGIN = timedelta(seconds=2)
_WATCH_SPARE = timedelta(seconds=30)
_RACE_SECONDS = 20


class FireEvent(Model):
    runs: tuple[str, ...] = ()
    """Claimed runs to carry out."""
    due: tuple[Due, ...] = ()
    """Items to see to when their time comes."""
    place: int = 0
    """Which slice of a herd those are. The first holds the guilds that have fewest."""
    watch: bool = False
    """Take over the watch on the due index."""


@dataclass(frozen=True)
class Runtime:
    store: Store
    clock: Clock
    settings: Settings
    vault: Vault
    invoke_fire: Callable[[FireEvent], None]
    """Asynchronous. An invoke may be lost or doubled."""
    rng: Random = field(default_factory=Random)
    turns: Turns = field(default_factory=Turns)
    waiting_is_free: bool = False
    """In Lambda it is not: an invocation is billed while it waits for its second."""

    def commit(self, tx: Transaction) -> bool:
        return self.commit_each([tx])[0]

    def commit_each(self, transactions: Sequence[Transaction]) -> list[bool]:
        """Commit, then hand off whatever falls due before a pass is sure to see it."""
        results = self.store.commit_each(transactions)
        now = self.clock.now()
        horizon = now + HORIZON
        soon = [
            (due, record.key)
            for tx, made in zip(transactions, results, strict=True)
            for record in tx.records.values()
            if made and record.punctual and (due := record.due_at) and due < horizon
        ]
        self.hand_off([Due(milliseconds(due), key) for due, key in soon if due <= now])
        if later := [due for due, _ in soon if due > now]:
            self._watch_until(max(later) + _WATCH_MARGIN)
        return results

    def hand_off(self, dues: Sequence[Due]) -> None:
        for start in range(0, len(dues), SLICE):
            self.fire(FireEvent(due=tuple(dues[start : start + SLICE]), place=start // SLICE))

    def fire(self, event: FireEvent) -> None:
        """A failed invoke is only logged: its work is in the due index, where a pass finds it."""
        try:
            self.invoke_fire(event)
        except Unavailable:
            logger.exception("invoke_failed", run_ids=event.runs)

    def shift(self) -> Shift:
        return self.store.get(Shift, NO_GUILD, "shift") or Shift(guild_id=NO_GUILD, id="shift")

    def _watch_until(self, moment: datetime) -> None:
        """However many writes ask, one invocation watches for all of them."""
        try:
            for _ in races():
                shift = self.shift()
                if shift.watch_until and shift.watch_until >= moment:
                    return
                tx = Transaction()
                tx.put(shift.but(watch_until=moment + _WATCH_SPARE))
                if self.store.commit_each([tx])[0]:
                    self.fire(FireEvent(watch=True))
                    return
        except (Unavailable, TooMany):
            logger.exception("watch_not_started")


def races() -> Iterator[None]:
    """Turns at a conditional write. The loop's body leaves it on winning."""
    give_up = time.monotonic() + _RACE_SECONDS
    lost = 0
    while time.monotonic() < give_up:
        yield
        if lost:
            time.sleep(random.uniform(0, min(0.002 * 2**lost, 0.4)))
        lost += 1
    raise TooMany("Too much is changing here at once. Nothing was changed; try again.")
