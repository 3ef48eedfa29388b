"""What a routine does next."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from random import Random

from shared.rules.cadence import Cadence
from shared.rules.model import Model
from shared.rules.pace import fires_a_day
from shared.rules.timetable import A_GLANCE, timetable
from shared.rules.timings.window import Window, first_wake, next_wake

LATE = timedelta(minutes=2)
"""Later than any ticker that is merely slow."""
STALE = timedelta(minutes=10)
_MOST_DAYS_REHEARSED = 2000
_SECOND = timedelta(seconds=1)


class Position(Model):
    """How far a routine has come along its cadence."""

    next_run_at: datetime | None = None
    window_fires: int = 0
    runs: int = 0
    """The scheduled runs that count towards `max_runs`."""
    spent_at: datetime | None = None
    """The last slot of the run that used up `max_runs`. It counts only while none are left."""
    seed: str = ""
    """What its jitter is drawn from, if it has any."""


@dataclass(frozen=True)
class Plan:
    """What to do about a routine that is due."""

    slot: datetime
    missed: int
    """How many slots the run stands for if it is late, and 0 if it is on time."""
    until: datetime
    """The last slot that the run stands for."""
    dropped: bool
    then: Position


def runs_left(cadence: Cadence, position: Position) -> int | None:
    return cadence.max_runs and max(0, cadence.max_runs - position.runs)


def plan_from(cadence: Cadence, position: Position, *, now: datetime, rng: Random) -> Position:
    """Plan afresh, as on a create, a resume or a new timing. Nothing earlier is replayed."""
    table = timetable(cadence, position.seed)
    if table.resumes_at:
        now = max(now, table.resumes_at - _SECOND)
    if runs_left(cadence, position) == 0:
        slot = None
    elif cadence.window:
        slot = first_wake(cadence.window, table.bands_after, now=now, rng=rng)
    else:
        slot = next(table.slots_after(now), None)
    return position.but(next_run_at=slot, window_fires=0)


def plan_modified(
    old: Cadence, cadence: Cadence, position: Position, *, now: datetime, rng: Random
) -> Position:
    """Plan after a change to the modifiers alone. The planned slot stays, if they allow it."""
    slot, table = position.next_run_at, timetable(cadence, position.seed)
    if not slot or runs_left(cadence, position) == 0:
        return plan_from(cadence, position, now=now, rng=rng)
    if cadence.window:
        if table.why_not(slot) == "skipped":
            return _after_wake(cadence, cadence.window, position, max(slot, now), rng)
        was, band = (next(each.bands_after(now), None) for each in (timetable(old), table))
        sooner = band and was and (band.opens < was.opens or _held_longer(old, cadence, now))
        allowed = any(table.bands_between(slot, slot + _SECOND)) and not table.why_not(slot)
        return (
            position if allowed and not sooner else plan_from(cadence, position, now=now, rng=rng)
        )
    # Slots are matched as they are before jitter, so that new jitter neither loses nor repeats one.
    since = min(now, timetable(old).unshifted(slot) - _SECOND)
    planned = plan_from(cadence, position, now=since, rng=rng)
    if planned.next_run_at and table.unshifted(planned.next_run_at) <= since:
        return plan_from(cadence, position, now=planned.next_run_at, rng=rng)
    return planned


def plan_due(cadence: Cadence, position: Position, *, now: datetime, rng: Random) -> Plan:
    """One run for every slot up to `now`, and where that leaves the routine."""
    _ = cadence.timing  # One that cannot be read must be refused, and not taken to have ended.
    slot = position.next_run_at or now
    dropped = cadence.when_missed == "skip" and now - slot > STALE
    count, until = 1, slot
    if cadence.window:
        then = _after_wake(cadence, cadence.window, position, now, rng)
    else:
        slots = timetable(cadence, position.seed).slots_after(slot)
        upcoming = next(slots, None)
        while upcoming and (now - upcoming > STALE if dropped else upcoming <= now):
            count, until, upcoming = count + 1, upcoming, next(slots, None)
        then = position.but(next_run_at=upcoming)
    if runs_left(cadence, position) == 1:
        then = then.but(spent_at=until)
    missed = count if count > 1 or now - slot > LATE else 0
    return Plan(slot, missed, until, dropped, then)


def after_a_run(cadence: Cadence, position: Position) -> Position:
    """With one more run counted, and nothing planned if it was the last."""
    position = position.but(runs=position.runs + 1)
    return position.but(next_run_at=None) if runs_left(cadence, position) == 0 else position


def slots_ahead(cadence: Cadence, position: Position, most: int) -> list[datetime]:
    """The planned slot and those after it. A window is planned only one wake-up ahead."""
    if not (slot := position.next_run_at):
        return []
    most = min(most, runs_left(cadence, position) or most)
    later = timetable(cadence, position.seed, A_GLANCE).slots_after(slot)
    return [slot, *islice(later, most - 1)]


def rehearse(cadence: Cadence, *, now: datetime, rng: Random) -> Iterator[datetime]:
    """The wake-ups that a new routine would have if each were on time, before any jitter.

    They stop early if active hours make them so rare that each takes a long search.
    """
    cadence = cadence.but(jitter_seconds=None)
    position = plan_from(cadence, Position(), now=now, rng=rng)
    while position.next_run_at:
        yield position.next_run_at
        if (
            cadence.active_hours
            and _days_searched(cadence, position.next_run_at - now) > _MOST_DAYS_REHEARSED
        ):
            return
        plan = plan_due(cadence, position, now=position.next_run_at, rng=rng)
        position = after_a_run(cadence, plan.then)


def _days_searched(cadence: Cadence, span: timedelta) -> float:
    return span.days * min(1, fires_a_day(cadence.but(active_hours=None)) or 0)


def _after_wake(
    cadence: Cadence, window: Window, position: Position, now: datetime, rng: Random
) -> Position:
    bands, slot = timetable(cadence).bands_after, position.next_run_at or now
    wake, fires = next_wake(window, bands, position.window_fires, slot=slot, now=now, rng=rng)
    return position.but(next_run_at=wake, window_fires=fires)


def _held_longer(old: Cadence, cadence: Cadence, now: datetime) -> bool:
    was, until = (max(now, timetable(each).resumes_at or now) for each in (old, cadence))
    return until < was
