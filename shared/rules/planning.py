"""What a routine does next."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from shared.rules.cadence import Cadence, timing_of
from shared.rules.model import Model
from shared.rules.timings.window import first_wake, next_wake

LATE = timedelta(minutes=2)
"""Later than any ticker that is merely slow."""
STALE = timedelta(minutes=10)


class Position(Model):
    """How far a routine has come along its cadence."""

    next_run_at: datetime | None = None
    window_fires: int = 0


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


def plan_from(cadence: Cadence, position: Position, *, now: datetime, rng: Random) -> Position:
    """Plan afresh, as on a create, a resume or a new timing. Nothing earlier is replayed."""
    if cadence.window:
        return Position(next_run_at=first_wake(cadence.window, now=now, rng=rng))
    return Position(next_run_at=next(timing_of(cadence).slots_after(now), None))


def plan_due(
    cadence: Cadence, position: Position, *, now: datetime, rng: Random, stretch: int = 1
) -> Plan:
    """One run for every slot up to `now`, and where that leaves the routine.

    With a `stretch` of n, only every nth slot is planned.
    """
    slot = position.next_run_at or now
    dropped = cadence.when_missed == "skip" and now - slot > STALE
    if cadence.window:
        wake, fires = next_wake(cadence.window, position.window_fires, slot=slot, now=now, rng=rng)
        then = Position(next_run_at=wake, window_fires=fires)
        return Plan(slot, int(now - slot > LATE), slot, dropped, then)
    slots = timing_of(cadence).slots_after(slot)
    count, until, upcoming = 1, slot, next(slots, None)
    while upcoming and (now - upcoming > STALE if dropped else upcoming <= now):
        count, until, upcoming = count + 1, upcoming, next(slots, None)
    for _ in range(stretch - 1):
        upcoming = next(slots, upcoming)
    missed = count if count > 1 or now - slot > LATE else 0
    return Plan(slot, missed, until, dropped, Position(next_run_at=upcoming))
