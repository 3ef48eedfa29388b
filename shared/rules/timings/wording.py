"""The pieces that labels are made of. They come from values, so a step can never mislead."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from itertools import groupby, pairwise

from shared.rules.english import counted, listed
from shared.rules.timings.base import DAY, HOUR, MINUTE

_PLACES = ("first", "second", "third", "fourth", "fifth")
_UNITS = (("day", DAY), ("hour", HOUR), ("minute", MINUTE), ("second", 1))


def clock(second: int) -> str:
    return f"{second // HOUR:02}:{second // MINUTE % 60:02}:{second % 60:02}".removesuffix(":00")


def date_in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def wall_in_words(wall: datetime) -> str:
    return f"{date_in_words(wall)} at {f'{wall:%H:%M:%S}'.removesuffix(':00')}"


def duration(seconds: int) -> str:
    if seconds % HOUR and not seconds % MINUTE and seconds < 2 * HOUR:
        return counted(seconds // MINUTE, "minute")
    parts = []
    for noun, size in _UNITS:
        number, seconds = divmod(seconds, size)
        parts += [counted(number, noun)] * bool(number)
    return " ".join(parts)


def every(seconds: int) -> str:
    return "Every hour" if seconds == HOUR else f"Every {duration(seconds)}"


def place_in_words(place: int) -> str:
    """Counted from the end if it is negative."""
    number = abs(place)
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10 if number % 100 // 10 != 1 else 0, "th")
    word = _PLACES[number - 1] if number <= len(_PLACES) else f"{number}{ending}"
    return word if place > 0 else "last" if place == -1 else f"{word} to last"


def times_in_words(times: Sequence[int]) -> str:
    """Rising times of day, as the start of a label."""
    hours = sorted({time // HOUR for time in times})
    past = sorted({time % HOUR for time in times})
    each_hour = len(hours) * len(past) == len(times)
    step = HOUR // len(past)
    even = each_hour and past == list(range(0, HOUR, step))
    marks = listed([clock(time)[2:] if time else ":00" for time in past])
    if each_hour and len(hours) == 24:
        return every(step) if even else f"At {marks} of every hour"
    gaps = {later - earlier for earlier, later in pairwise(times)}
    if len(times) > 6 and len(gaps) == 1:
        return f"{every(gaps.pop())} from {clock(times[0])} to {clock(times[-1])}"
    if len(times) <= 6 or not each_hour:
        return f"At {listed([clock(time) for time in times])}"
    if (even or len(past) == 1) and len(runs := _runs(hours)) <= 2:
        bounds = [
            f"from {clock(run[0] * HOUR + past[0])} to {clock(run[-1] * HOUR + past[-1])}"
            for run in runs
        ]
        return f"{every(step)} {listed(bounds)}"
    return f"At {marks} of hour {spans(hours, str)}"


def spans(values: Sequence[int], name: Callable[[int], str]) -> str:
    words: list[str] = []
    for run in _runs(values):
        words += [f"{name(run[0])} through {name(run[-1])}"] if len(run) > 2 else map(name, run)
    return listed(words)


def _runs(values: Sequence[int]) -> list[list[int]]:
    groups = groupby(enumerate(values), lambda pair: pair[1] - pair[0])
    return [[value for _, value in group] for _, group in groups]
