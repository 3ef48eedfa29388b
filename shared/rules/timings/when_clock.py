"""Which half of the day each spoken time is in."""

from itertools import pairwise

from shared.rules.timings.base import DAY, HOUR
from shared.rules.timings.when_words import Clock, Said, Unclear
from shared.rules.timings.wording import clock

_ANY_NIGHT = {"times", "half", "period", "days_ahead", "once"}


def times_of_day(said: Said) -> tuple[int, ...]:
    if not said.times:
        raise Unclear("It does not say at what time.")
    clocks = [_in_its_half(each, said.half) for each in said.times] if said.half else said.times
    times = seconds_of(tuple(clocks))
    if said.half == "night" and min(times) < 6 * HOUR and not (said.kinds <= _ANY_NIGHT):
        raise Unclear("That night could be the one before the day, or the one after it.")
    if DAY in times:
        raise Unclear("24:00 could be either end of the day.", "daily at 00:00")
    return tuple(sorted(set(times)))


def _in_its_half(time: Clock, half: str) -> Clock:
    second = time.second
    if not time.certain:
        second %= 12 * HOUR
        second += 12 * HOUR * (half != "morning" and (half != "night" or second >= 6 * HOUR))
    hours = {"morning": range(12), "afternoon": range(12, 19), "evening": range(16, 24)}
    if second // HOUR not in hours.get(half, (*range(6), *range(18, 24))):
        raise Unclear(f"That time is not in the {half}.", f"daily at {clock(time.second)}")
    return Clock(second, certain=True)


def seconds_of(clocks: tuple[Clock, ...]) -> list[int]:
    """A bare hour is on the 24-hour clock, unless its neighbour hints that it is not."""
    for earlier, later in pairwise(clocks):
        afternoon = not later.certain and later.second < earlier.second < 13 * HOUR
        shared = later.certain and earlier.second + 12 * HOUR < later.second < DAY
        if afternoon or (shared and not earlier.certain and later.twelve_hour):
            unsure = clock((later if afternoon else earlier).second)
            raise Unclear(f"{unsure} could be morning or afternoon. Add am or pm.")
    return [each.second for each in clocks]
