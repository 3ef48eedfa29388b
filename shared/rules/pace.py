"""How often a cadence fires, and what its owner should be warned of."""

from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from shared.rules.cadence import Cadence
from shared.rules.timetable import A_GLANCE, timetable
from shared.rules.timings.base import DAY, LEAST_SECONDS, MINUTE, Batch
from shared.rules.timings.wording import duration

_FREQUENT = 15 * MINUTE
_SAMPLE_FROM = datetime(2027, 1, 4, tzinfo=UTC)
"""Any start would do. A fixed one keeps a routine's figure the same from day to day."""
_SAMPLE_DAYS = 28


class Pace(NamedTuple):
    a_day: float
    """The average."""
    least_gap: int


def fires_a_day(cadence: Cadence) -> float | None:
    """On average, leaving aside when it starts and ends. None for a one-off or a trigger."""
    if not cadence.recurring:
        return None
    a_day = _pace(cadence).a_day
    return round(a_day) if a_day >= 100 else float(f"{a_day:.3g}")


def warnings_for(cadence: Cadence) -> list[str]:
    if not cadence.recurring:
        return []
    gap, jitter = _pace(cadence).least_gap, cadence.jitter_seconds or 0
    warnings = []
    if gap < _FREQUENT:
        warnings.append(
            f"Wake-ups come as little as {duration(gap)} apart: about {fires_a_day(cadence):g} a "
            "day. Check that each is worth what a run costs."
        )
    if jitter and cadence.window:
        warnings.append("A window is random already, so jitter_seconds changes nothing.")
    elif jitter > (room := gap - LEAST_SECONDS):
        shift = f"by at most {duration(room)}" if room else "not at all"
        warnings.append(f"Wake-ups stay 5 minutes apart, so jitter shifts the closest {shift}.")
    return warnings


@lru_cache(maxsize=2048)
def _pace(cadence: Cadence) -> Pace:
    lasting = cadence.but(ends_at=None, except_dates=())
    if window := cadence.window:
        open_days = len(cadence.active_hours.weekdays) if cadence.active_hours else 7
        return Pace(window.max_wakes * open_days / 7, window.span.seconds // window.max_wakes)
    if cadence.every and not cadence.active_hours:
        return Pace(DAY / cadence.every, cadence.every)
    batches = timetable(lasting, patience=A_GLANCE).batches(int(_SAMPLE_FROM.timestamp()))
    # The sample's start may cut the first batch short, so it counts only if there are few.
    opening, sample = list(islice(batches, 1)), list[Batch]()
    for base, offsets in batches:
        sample.append((base, offsets))
        if len(sample) > 4 and base + offsets[0] >= _first(sample) + _SAMPLE_DAYS * DAY:
            return _pace_of(sample)
    return _pace_of(opening + sample) if opening else Pace(0, 2 * DAY)


def _pace_of(sample: list[Batch]) -> Pace:
    """The last batch only marks where the stretch that is measured ends."""
    shapes = {id(offsets): offsets for _, offsets in sample}.values()
    gaps = [later - earlier for offsets in shapes for earlier, later in pairwise(offsets)]
    gaps += [_first([after]) - base - offsets[-1] for (base, offsets), after in pairwise(sample)]
    slots = sum(len(offsets) for _, offsets in islice(sample, max(1, len(sample) - 1)))
    days = max(1, round((_first(sample[-1:]) - _first(sample)) / DAY))
    return Pace(slots / days, min(gaps, default=2 * DAY))


def _first(batches: list[Batch]) -> int:
    base, offsets = batches[0]
    return base + offsets[0]
