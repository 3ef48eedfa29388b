"""Watching the due index. One invocation at a time does: the latest to take the shift."""

import secrets
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby

from shared.engine.claims import Claiming, claim_only
from shared.rules.errors import Unavailable
from shared.runtime import HORIZON, FireEvent, Runtime, races
from shared.store.record import milliseconds
from shared.store.records.routines import Routine
from shared.store.table import Due
from shared.store.transaction import Transaction
from shared.telemetry import logger, measure

PASS = timedelta(seconds=30)
GLANCE = timedelta(milliseconds=500)
"""Between looks while something may be written at short notice."""
MOST_CLAIMED_HERE = 20
"""About a second's work for a 256 MB ticker. More than this goes to fire, in slices."""
_HAND_OFF_LEAD = timedelta(seconds=3)
_LEAD_A_SLOT = timedelta(milliseconds=1)
"""A larger herd has more invocations to start, or on one machine more for one processor to plan."""
_LONGEST_LEAD = timedelta(seconds=13)
_CLAIM_LEAD = timedelta(milliseconds=250)
_SEND_AGAIN = timedelta(seconds=20)
_MOST_A_LOOK = 50_000
_TIME_TO_LEAVE = timedelta(seconds=5)


@dataclass(frozen=True)
class _Step:
    begins: datetime
    moment: datetime
    dues: list[Due]
    claim_here: bool


class Watch:
    def __init__(self, rt: Runtime, deadline: datetime) -> None:
        self._rt = rt
        self._leave_by = deadline - _TIME_TO_LEAVE
        self._name = secrets.token_urlsafe(6)
        self._sent: dict[Due, datetime] = {}

    def stand(self, *, ticked: bool) -> None:
        """Serve what falls due until another takes over, or nothing is ahead.

        A tick stays for its second pass in any case.
        """
        began = self._take_shift(ticked)
        stay_until = began + PASS if ticked else began
        look_at: datetime | None = began
        while look_at and look_at < self._leave_by and self._rt.clock.wait_until(look_at):
            try:
                look_at = self._look(began, stay_until)
            except Unavailable:
                logger.exception("look_failed")
                look_at = self._rt.clock.now() + 2 * GLANCE

    def _take_shift(self, ticked: bool) -> datetime:
        for _ in races():
            now, shift, tx = self._rt.clock.now(), self._rt.shift(), Transaction()
            tx.put(shift.but(holder=self._name, ticked_at=now if ticked else shift.ticked_at))
            if self._rt.commit(tx):
                break
        return now

    def _look(self, began: datetime, stay_until: datetime) -> datetime | None:
        """Read the index, serve it up to the next look, and say when that is."""
        shift, now = self._rt.shift(), self._rt.clock.now()
        if shift.holder != self._name:
            return None
        glancing = shift.watch_until is not None and now < shift.watch_until
        next_look = now + GLANCE if glancing else now + PASS - (now - began) % PASS
        may_leave = not glancing and now >= stay_until
        until = now + HORIZON if may_leave else next_look + _LONGEST_LEAD
        dues = self._rt.store.table.due(milliseconds(until), _MOST_A_LOOK)
        measure("BacklogAge", max(0, milliseconds(now) - dues[0].at) if dues else 0)
        if may_leave and not dues:
            return None
        next_look = min(next_look, _next_lapse(dues, now) or next_look)
        self._sent = {due: at for due, at in self._sent.items() if now < at + _SEND_AGAIN}
        most_here = 0 if self._rt.waiting_is_free else MOST_CLAIMED_HERE
        for step in _steps([due for due in dues if due not in self._sent], now, most_here):
            if step.begins < min(next_look, self._leave_by) and not self._take(step, now):
                return None
        return next_look

    def _take(self, step: _Step, looked_at: datetime) -> bool:
        """False if the shift has passed to another, or the host is stopping."""
        rt = self._rt
        if not rt.clock.wait_until(step.begins):
            return False
        if step.begins > looked_at + GLANCE and rt.shift().holder != self._name:
            return False
        if step.claim_here:
            claiming = Claiming(rt, [due.key for due in step.dues], step.moment)
            for runs in claiming.rounds(claim_only):
                rt.fire(FireEvent(runs=tuple(run.id for run in runs)))
        else:
            rt.hand_off(step.dues)
        self._sent |= dict.fromkeys(step.dues, step.moment)
        return True


def instant_of(due: Due) -> datetime:
    return datetime.fromtimestamp(due.at / 1000, UTC)


def _is_slot(due: Due) -> bool:
    return due.key.kind == Routine.kind


def _next_lapse(dues: list[Due], now: datetime) -> datetime | None:
    """When to look again for work other than slots. Most of it is leases, which move on."""
    first = next((due for due in dues[_count_due(dues, now) :] if not _is_slot(due)), None)
    return first and max(instant_of(first), now + GLANCE)


def _count_due(dues: list[Due], now: datetime) -> int:
    """How many of them, which are in order, are due already."""
    return bisect_right(dues, now, key=instant_of)


def _steps(dues: list[Due], now: datetime, most_here: int) -> list[_Step]:
    steps, past = [], _count_due(dues, now)
    ahead = (list(same) for _, same in groupby(dues[past:], lambda due: due.at))
    for group in (dues[:past], *ahead):
        if not (slots := _small_guilds_first(list(filter(_is_slot, group)))):
            continue
        moment = max(instant_of(group[0]), now)
        here = len(slots) <= most_here
        lead = min(_HAND_OFF_LEAD + len(slots) * _LEAD_A_SLOT, _LONGEST_LEAD)
        steps.append(_Step(moment - (_CLAIM_LEAD if here else lead), moment, slots, here))
    if others := [due for due in dues[:past] if not _is_slot(due)]:
        steps.append(_Step(now, now, others, claim_here=False))
    return sorted(steps, key=lambda step: step.begins)


def _small_guilds_first(slots: list[Due]) -> list[Due]:
    """So that one guild's herd does not hold up another's few."""
    sizes = Counter(due.key.pk for due in slots)
    return sorted(slots, key=lambda due: (sizes[due.key.pk], due.key.pk, due.at))
