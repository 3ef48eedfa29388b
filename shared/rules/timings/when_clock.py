"""Which half of the day each spoken time is in."""

from itertools import pairwise

from shared.rules.timings.base import DAY, HOUR
from shared.rules.timings.when_said import Clock, Said, Unclear
from shared.rules.timings.wording import clock

_DAWN = 6 * HOUR
_ANY_NIGHT = {"times", "half", "period", "days_ahead", "once"}


def times_of_day(said: Said) -> tuple[int, ...]:
    if not said.times:
        raise Unclear("It does not say at what time.", "{} at 09:00")
    clocks = [_in_its_half(each, said.half) for each in said.times] if said.half else said.times
    times = seconds_of(tuple(clocks))
    if said.half == "night" and min(times) < _DAWN and not (said.kinds <= _ANY_NIGHT):
        raise Unclear("That night could be the one before the day, or the one after it.")
    named_midnight = any(each.by_name and not each.second for each in said.times)
    if named_midnight and (said.days_ahead is not None or said.coming) and not said.half:
        raise Unclear(
            "Midnight could be either end of that day.", "tonight at midnight", "tomorrow at 23:59"
        )
    if DAY in times:
        raise Unclear("24:00 could be either end of the day.", "daily at 00:00")
    return tuple(sorted(set(times)))


def _in_its_half(time: Clock, half: str) -> Clock:
    second = time.second
    if not time.certain:
        second %= 12 * HOUR
        second += 12 * HOUR * (half != "morning" and (half != "night" or second >= _DAWN))
    hours = {"morning": range(12), "afternoon": range(12, 19), "evening": range(16, 24)}
    if second // HOUR not in hours.get(half, (*range(6), *range(18, 24))):
        raise Unclear(f"That time is not in the {half}.", f"daily at {clock(time.second)}")
    return Clock(second, certain=True)


def seconds_of(clocks: tuple[Clock, ...]) -> list[int]:
    """An hour with no am or pm is on the 24-hour clock, unless it may well mean the afternoon."""
    for earlier, later in pairwise(clocks):
        twelve_hour = earlier.twelve_hour or earlier.second < 13 * HOUR
        runs_on = later.second <= earlier.second < later.second + 12 * HOUR
        if not later.certain and twelve_hour and runs_on:
            raise _either_half(later)
        shared = later.twelve_hour and earlier.second + 12 * HOUR < later.second
        if not earlier.certain and shared:
            raise _either_half(earlier)
    small = [each for each in clocks if each.second < _DAWN]
    if small and not any(each.certain for each in clocks):
        raise _either_half(small[0])
    return [each.second for each in clocks]


def _either_half(time: Clock) -> Unclear:
    problem = f"{clock(time.second)} could be morning or afternoon. Add am or pm."
    return Unclear(problem, "{}pm", "{}am")
