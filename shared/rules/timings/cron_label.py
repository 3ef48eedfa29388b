"""A cron in words. They come from the values it names, so a step can never mislead."""

from calendar import day_name, month_name

from shared.rules.english import listed
from shared.rules.timings.cron_fields import CronFields
from shared.rules.timings.wording import place_in_words, spans, times_in_words


def describe(fields: CronFields, times_of_day: tuple[int, ...]) -> str:
    times, days = times_in_words(times_of_day), _days(fields)
    every_year = len(fields.weekdays) == 7 and not (fields.either_day or fields.special_days)
    if every_year and len(fields.months) == 1 and len(fields.days) < 31:
        return f"{times} on {spans(fields.days, str)} {month_name[fields.months[0]]}"
    months = f"in {spans(fields.months, month_name.__getitem__)}" * (len(fields.months) < 12)
    if not days and times.startswith("At") and "every hour" not in times:
        days = "every day"
    return " ".join(filter(None, [times, days, months]))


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
    dates = [f"day {spans(fields.days, str)}"] if fields.days else []
    dates += [words.get(day, f"the weekday nearest day {day[:-1]}") for day in fields.special_days]
    return f"{listed(dates)} of the month"


def _weekdays(fields: CronFields) -> str:
    from_monday = tuple(sorted((weekday - 1) % 7 for weekday in fields.weekdays))
    names = [spans(from_monday, day_name.__getitem__)] if from_monday else []
    names += [
        f"the {place_in_words(place)} {day_name[(weekday - 1) % 7]} of the month"
        for weekday, place in fields.nth_weekdays
    ]
    return listed(names)
