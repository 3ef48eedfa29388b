"""Waking an agent less often while it has nothing to say."""

from random import Random

from shared.rules.cadence import Cadence
from shared.rules.planning import Position, plan_due

SUGGESTED_AFTER = 20
_STRETCHES = ((6, 4), (3, 2))
"""After this many quiet runs in a row, only every nth slot is taken."""


def stretch_after(quiet_runs: int) -> int:
    return next((stretch for least, stretch in _STRETCHES if quiet_runs >= least), 1)


def can_stretch(cadence: Cadence) -> bool:
    return not cadence.at and not cadence.event


def stretched(cadence: Cadence, position: Position, stretch: int, *, rng: Random) -> Position:
    """The position with `stretch - 1` slots passed over. The last slot of all never is."""
    for _ in range(stretch - 1):
        slot = position.next_run_at
        then = slot and plan_due(cadence, position, now=slot, rng=rng).then
        if not then or not then.next_run_at:
            break
        position = then
    return position
