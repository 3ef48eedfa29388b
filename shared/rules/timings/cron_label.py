"""A cron in words. They come from the values it names, so a step can never mislead."""

from calendar import day_name, month_name
from collections.abc import Callable
from itertools import groupby

from shared.rules.timings.base import listed
from shared.rules.timings.cron_fields import LAST, CronFields

_PLACES = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", LAST: "last"}


def describe(fields: CronFields) -> str:
    times, days = _times(fields), _days(fields)
    months = f"in {_spans(fields.months, month_name.__getitem__)}" * (len(fields.months) < 12)
    if not days and times.startswith("At") and "every hour" not in times:
        days = "every day"
    return " ".join(filter(None, [times, days, months]))


def _times(fields: CronFields) -> str:
    minutes, hours = fields.minutes, fields.hours
    step = 60 // len(minutes)
    regular = len(minutes) > 1 and minutes == tuple(range(0, 60, step))
    if len(hours) == 24:
        if minutes == (0,):
            return "Every hour"
        if regular:
            return f"Every {step} minutes"
        return f"At {listed([f':{minute:02}' for minute in minutes])} of every hour"
    if len(minutes) * len(hours) <= 6:
        return f"At {listed([f'{hour:02}:{minute:02}' for hour in hours for minute in minutes])}"
    if (regular or len(minutes) == 1) and len(runs := _runs(hours)) <= 2:
        bounds = [
            f"from {run[0]:02}:{minutes[0]:02} to {run[-1]:02}:{minutes[-1]:02}" for run in runs
        ]
        return f"Every {f'{step} minutes' if regular else 'hour'} {listed(bounds)}"
    return f"At {listed([f':{minute:02}' for minute in minutes])} of hour {_spans(hours, str)}"


def _days(fields: CronFields) -> str:
    any_date, any_weekday = len(fields.days) == 31, len(fields.weekdays) == 7
    if (any_date or any_weekday) if fields.either_day else (any_date and any_weekday):
        return ""
    if any_date or any_weekday:
        return f"on {_weekdays(fields) if any_date else _dates(fields)}"
    joint = "and also on" if fields.either_day else "when that is"
    return f"on {_dates(fields)} {joint} {_weekdays(fields)}"


def _dates(fields: CronFields) -> str:
    words = {"l": "the last day", "lw": "the last weekday"}
    dates = [f"day {_spans(fields.days, str)}"] if fields.days else []
    dates += [words.get(day, f"the weekday nearest day {day[:-1]}") for day in fields.special_days]
    return f"{listed(dates)} of the month"


def _weekdays(fields: CronFields) -> str:
    from_monday = tuple(sorted((weekday - 1) % 7 for weekday in fields.weekdays))
    names = [_spans(from_monday, day_name.__getitem__)] if from_monday else []
    names += [
        f"the {_PLACES[place]} {day_name[(weekday - 1) % 7]} of the month"
        for weekday, place in fields.nth_weekdays
    ]
    return listed(names)


def _runs(values: tuple[int, ...]) -> list[list[int]]:
    groups = groupby(enumerate(values), lambda pair: pair[1] - pair[0])
    return [[value for _, value in group] for _, group in groups]


def _spans(values: tuple[int, ...], name: Callable[[int], str]) -> str:
    words: list[str] = []
    for run in _runs(values):
        words += [f"{name(run[0])} through {name(run[-1])}"] if len(run) > 2 else map(name, run)
    return listed(words)
