"""Writing days and times of day as a cron, or as a rule where no cron can say them."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from shared.rules.timings.base import DAY, HOUR, MINUTE
from shared.rules.timings.days import check_spacing
from shared.rules.timings.rrule_parts import WEEKDAYS
from shared.rules.timings.when_said import Said, Unclear

_LAST_ONE = ((-1,), None)
"""The only working day of a month that a cron can name."""


def at_times(times: tuple[int, ...], said: Said, unit: str, count: int) -> dict[str, Any]:
    """These times, on the days that were said, in every `count`th `unit`."""
    check_spacing([*times, times[0] + DAY], "when", "every 5 minutes")
    hours = sorted({time // HOUR for time in times})
    minutes = sorted({time % HOUR // MINUTE for time in times})
    grid = [hour * HOUR + minute * MINUTE for hour, minute in product(hours, minutes)]
    by_working_day = said.places is not None and said.places[1] is None
    if count == 1 and len(grid) == len(times) and (not by_working_day or said.places == _LAST_ONE):
        return {"cron": f"{_cron_field(minutes, 60)} {_cron_field(hours, 24)} {_cron_days(said)}"}
    if count == 1:
        unit = "month" if said.places else "day"
    names, places = _rule_days(said, unit)
    # A rule names every pair of its hours and minutes. BYSETPOS keeps the wanted ones.
    kept = [grid.index(time) for time in times] * (by_working_day or len(grid) > len(times))
    positions = [
        (place - (place > 0)) * len(grid) + at + (place > 0) for place in places for at in kept
    ]
    if max(positions, default=0) > 366 or (kept and unit == "year" and len(said.months or ()) > 1):
        raise Unclear("This names more times than one rule can hold.")
    parts: dict[str, Sequence[object] | None] = {
        "FREQ": ["DAILY" if unit == "day" else f"{unit.upper()}LY"],
        "INTERVAL": [count] * (count > 1),
        "BYMONTH": said.months,
        "BYMONTHDAY": said.dates,
        "BYDAY": names,
        "BYHOUR": hours,
        "BYMINUTE": minutes,
        "BYSETPOS": positions,
    }
    return {"rrule": ";".join(f"{name}={_joined(part)}" for name, part in parts.items() if part)}


def _rule_days(said: Said, unit: str) -> tuple[list[str], Sequence[int]]:
    """BYDAY, and the places of the wanted days among those that a period has."""
    if said.places:
        places, weekday = said.places
        if weekday is None:
            return list(WEEKDAYS[:5]), places
        return [f"{place}{WEEKDAYS[weekday]}" for place in places], range(1, len(places) + 1)
    days = weekdays_in(said)
    names = [WEEKDAYS[day] for day in days if len(days) < 7 or unit == "week"]
    return names, range(1, 1 + (1 if unit == "day" else len(said.dates or days)))


def _cron_days(said: Said) -> str:
    dates = _joined(["L" if day < 0 else day for day in said.dates or ()]) or "*"
    weekdays = _cron_field(sorted((day + 1) % 7 for day in weekdays_in(said)), 7)
    places, weekday = said.places or ((), None)
    if weekday is not None:
        weekdays = _joined([f"{weekday + 1}{'L' if at < 0 else f'#{at}'}" for at in places])
    elif places:
        dates = "LW"
    return f"{dates} {_joined(said.months or '*')} {weekdays}"


def _joined(values: Sequence[object]) -> str:
    return ",".join(map(str, values))


def _cron_field(values: list[int], size: int) -> str:
    if len(values) == size:
        return "*"
    if size == 60 and len(values) > 1 and [*values, 60] == list(range(0, 61, values[1])):
        return f"*/{values[1]}"
    if len(values) > 2 and values[-1] - values[0] == len(values) - 1:
        return f"{values[0]}-{values[-1]}"
    return _joined(values)


def weekdays_in(said: Said) -> tuple[int, ...]:
    days = tuple(day for day in said.weekdays or range(7) if day not in (said.but_weekdays or ()))
    if not days:
        raise Unclear("That leaves no day of the week.")
    return days
