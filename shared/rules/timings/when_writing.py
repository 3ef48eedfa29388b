"""Writing days and times of day as a cron, or as a rule where no cron can say them."""

from itertools import product

from shared.rules.timings import rrule_parts
from shared.rules.timings.base import DAY, HOUR, MINUTE
from shared.rules.timings.days import check_spacing
from shared.rules.timings.when_words import Said, Unclear


def at_times(times: tuple[int, ...], said: Said, unit: str, count: int) -> dict[str, str]:
    check_spacing([*times, times[0] + DAY], "when", "every 5 minutes")
    hours = sorted({time // HOUR for time in times})
    minutes = sorted({time % HOUR // MINUTE for time in times})
    grid = [hour * HOUR + minute * MINUTE for hour, minute in product(hours, minutes)]
    days, (places, weekday) = weekdays_in(said), said.places or ((), 0)
    if count == 1 and len(grid) == len(times) and (weekday is not None or places == (-1,)):
        dates = ",".join("L" if day < 0 else str(day) for day in said.dates or ())
        nths = [f"{(weekday or 0) + 1}{'L' if place < 0 else f'#{place}'}" for place in places]
        on = _cron_field(sorted((day + 1) % 7 for day in days), 7)
        if weekday is None:
            dates, nths = "LW", []
        months = ",".join(map(str, said.months or "*"))
        parts = [_cron_field(minutes, 60), _cron_field(hours, 24), dates or "*", months]
        return {"cron": " ".join([*parts, ",".join(nths) or on])}
    kept = [grid.index(time) + 1 for time in times] if len(grid) > len(times) else []
    return {"rrule": _rule(said, unit, count, hours, minutes, kept)}


def _rule(
    said: Said, unit: str, count: int, hours: list[int], minutes: list[int], kept: list[int]
) -> str:
    """`kept` is the places of the wanted times among all pairs of these hours and minutes."""
    size, days = len(hours) * len(minutes), weekdays_in(said)
    names = [rrule_parts.WEEKDAYS[day] for day in days] * (len(days) < 7 or unit == "week")
    places, weekday = said.places or (said.dates and range(1, len(said.dates) + 1), 0)
    if said.places and weekday is not None:
        names = [f"{place}{rrule_parts.WEEKDAYS[weekday]}" for place in said.places[0]]
        places = range(1, len(names) + 1)
    elif said.places:
        names, kept = list(rrule_parts.WEEKDAYS[:5]), kept or list(range(1, size + 1))
    if count == 1 and not said.places:
        unit, places = "day", (1,)
    elif unit in ("day", "week"):
        places = range(1, 2 if unit == "day" else len(days) + 1)
    elif count == 1:
        unit = "month"
    positions = [
        (place - 1) * size + index if place > 0 else index - size - 1
        for place, index in product(places or (), kept)
    ]
    if max(positions, default=0) > 366 or (kept and unit == "year" and len(said.months or ()) > 1):
        raise Unclear("This names more times than one rule can hold.")
    parts = {
        "FREQ": ["DAILY" if unit == "day" else f"{unit.upper()}LY"],
        "INTERVAL": [count] * (count > 1),
        "BYMONTH": said.months,
        "BYMONTHDAY": said.dates,
        "BYDAY": names,
        "BYHOUR": hours,
        "BYMINUTE": minutes,
        "BYSETPOS": positions,
    }
    return ";".join(f"{name}={','.join(map(str, part))}" for name, part in parts.items() if part)


def _cron_field(values: list[int], size: int) -> str:
    if len(values) == size:
        return "*"
    if len(values) > 1 and size == 60 and values == list(range(0, 60, values[1])):
        return f"*/{values[1]}" if not 60 % values[1] else ",".join(map(str, values))
    if len(values) > 2 and values[-1] - values[0] == len(values) - 1:
        return f"{values[0]}-{values[-1]}"
    return ",".join(map(str, values))


def weekdays_in(said: Said) -> tuple[int, ...]:
    days = tuple(day for day in said.weekdays or range(7) if day not in (said.but_weekdays or ()))
    if not days:
        raise Unclear("That leaves no day of the week.")
    return days
