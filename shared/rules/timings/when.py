"""Plain language, compiled once at save into one of the other timings."""

import re
from calendar import day_name
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from difflib import get_close_matches
from itertools import product
from typing import Any

from shared.rules.english import listed
from shared.rules.errors import Invalid, TooFrequent, Unparseable
from shared.rules.modifiers import WEEKDAYS, ActiveHours
from shared.rules.timings import rrule_parts
from shared.rules.timings.base import DAY, HOUR, LAST_YEAR, LEAST_SECONDS, MINUTE
from shared.rules.timings.rrule import read_rule
from shared.rules.timings.when_clock import seconds_of, times_of_day
from shared.rules.timings.when_said import Said, Unclear
from shared.rules.timings.when_tidying import tidied
from shared.rules.timings.when_words import read_clauses
from shared.rules.timings.when_writing import at_times, weekdays_in
from shared.rules.timings.when_zone import split_zone
from shared.rules.timings.window import Window
from shared.rules.timings.wording import clock, duration
from shared.rules.zones import iso, wall_on, wall_time, zone

Fields = dict[str, Any]
FORMS = (
    "daily at 08:00",
    "every day at 9am and 5:30pm",
    "weekdays at 9",
    "weekends at noon",
    "every Monday at 9",
    "mon, wed and fri at 14:00",
    "every other Friday at 17:00",
    "every 15 minutes",
    "every 2h",
    "hourly",
    "every 30 minutes between 9am and 5pm on weekdays",
    "monthly on the 1st at 9:00",
    "last day of the month at 18:00",
    "first Monday of the month at 10",
    "every year on March 3 at 9am",
    "in 20 minutes",
    "tomorrow at 9",
    "once on March 3 at 9am",
    "4 times a day at random between 9 and 17",
)
_MOST_WORDS = 300
_CRON = re.compile(r"@[a-z]+$|[\d*][\d*/,-]* [\d*][\d*/,-]* \S+ \S+ \S", re.I)
_INSTANT = re.compile(
    r"(?:once )?(?:at |on )?(\d{4}-\d\d-\d\d[T ]\d\d?:\d\d(?::[\d.]+)?) ?(Z|[+-][\d:]+|)", re.I
)
_WEEK = {"weekdays", "repeats", "but_weekdays"}
_TIME_OF_DAY = {"times", "half"}
_QUOTES = "\"'`\u201c\u201d"


def compile_words(
    words: str, *, now: datetime, timezone: str | None, local_zone: str | None, has_start: bool
) -> Fields:
    """The fields of the cadence that the words stand for. A zone among them outranks the rest."""
    text = " ".join(words[: rrule_parts.MOST_CHARACTERS * 2].split()).strip(_QUOTES)
    named = None
    try:
        text, named = split_zone(text)
        timezone = named or timezone
        if "FREQ=" in text.upper():
            return {"rrule": text, "timezone": timezone}
        if _CRON.match(text):
            return {"cron": text, "timezone": timezone}
        if instant := _INSTANT.fullmatch(text):
            return {"at": instant[1] + instant[2], "timezone": timezone}
        timezone = timezone or local_zone or "UTC"
        return {"timezone": timezone} | _meaning(_said(text), now, timezone, has_start)
    except Unclear as unclear:
        own = (form.replace("{}", text) + f" {named}" * bool(named) for form in unclear.forms)
        forms = [form for form in own if _works(form, now)][:3]
        forms = forms or get_close_matches(text[:_MOST_WORDS], FORMS, 3, cutoff=0)
        detail = f"when: {unclear.problem} Try {listed([repr(form) for form in forms], 'or')}."
        raise Unparseable(detail, field="when", suggestions=forms) from None


def _said(text: str) -> Said:
    if len(text) > _MOST_WORDS:
        raise Unclear(f"This has over {_MOST_WORDS} characters.")
    return read_clauses(tidied(text))


def _works(form: str, now: datetime) -> bool:
    try:
        text, named = split_zone(form)
        _meaning(_said(text), now, named or "UTC", has_start=False)
    except (Unclear, Invalid):
        return False
    return True


def _meaning(said: Said, now: datetime, timezone: str, has_start: bool) -> Fields:
    if not said.kinds:
        raise Unclear("This is empty.", *FORMS[:3])
    if said.times and said.period and not said.random and (said.once or said.wakes is not None):
        said = _counted(said)
    if said.random or said.wakes is not None:
        return _window(said, timezone)
    if said.step is not None:
        return _interval(said, said.step, timezone, has_start)
    dated = said.dates and said.months and not (said.period or said.repeats)
    relative = said.delay is not None or said.days_ahead is not None
    if relative or said.once or said.coming or (dated and (said.year or said.weekdays)):
        return {"at": _once(said, now, timezone)}
    if said.kinds == {"period"} and said.period and said.period[1] > 1:
        unit, count = said.period
        if unit in ("day", "week"):
            return {"every": count * DAY * (7 if unit == "week" else 1)}
    fields = _on_the_calendar(said)
    if "INTERVAL" in fields.get("rrule", ""):
        fields["anchor"] = first_day(
            fields["rrule"], wall_time(now, zone(timezone)), timezone
        ).isoformat()
    return fields


def _only(said: Said, allowed: set[str]) -> None:
    if said.kinds - allowed:
        raise Unclear("Its parts do not fit together as one schedule.")


def _counted(said: Said) -> Said:
    """In "twice a day at 9 and 17" the count says nothing new, but it must be right."""
    days = said.places[0] if said.places else said.dates or weekdays_in(said)
    named = len(times_of_day(said)) * (1 if said.period == ("day", 1) else len(days))
    if named != (1 if said.once else said.wakes) or (said.once and said.wakes is not None):
        raise Unclear(f"The count does not match the times named, which come to {named}.")
    return replace(said, wakes=None, once=None)


def _window(said: Said, timezone: str) -> Fields:
    _only(said, {"wakes", "random", "between", "period", "once", *_WEEK})
    daily = said.period == ("day", 1) or (said.repeats and not said.period)
    wakes = 1 if said.wakes is None else said.wakes
    if not (said.random and said.between and daily and wakes) or (said.once and said.wakes):
        raise Unclear(
            "Name the times, or ask for random ones and say between when.",
            "every day at 9am and 5:30pm",
            f"{wakes or 4} times a day at random between 9 and 17",
        )
    start, end = (clock(second % DAY) for second in seconds_of(said.between))
    fields: Fields = {"window": Window(timezone=timezone, start=start, end=end, max_wakes=wakes)}
    if len(days := weekdays_in(said)) < 7:
        # The hours are the window's own, so that a night belongs to the day it begins on.
        hours = {"start": start, "end": end} if end < start else {}
        fields["active_hours"] = _active_hours(timezone, days, **hours)
    return fields


def _interval(said: Said, step: int, timezone: str, has_start: bool) -> Fields:
    if said.times and not step % DAY:
        raise Unclear("Give days in full.", f"every {step // DAY} days at 09:00")
    _only(said, {"step", "between", "past", "period", *_WEEK})
    if said.period not in (None, ("day", 1)) or (said.past is not None and step % HOUR):
        raise Unclear("Its parts do not fit together as one schedule.")
    if step < LEAST_SECONDS:
        detail = "when: Wake-ups must be at least 5 minutes apart. Try 'every 5 minutes'."
        raise TooFrequent(detail, field="when")
    days, past = weekdays_in(said), (said.past or 0) * MINUTE
    on_the_clock = not step % MINUTE and not DAY % step
    if said.between:
        return _between(said, step, days, timezone)
    if on_the_clock and (said.past is not None or len(days) < 7 or not (HOUR % step or has_start)):
        return at_times(tuple(range(past, DAY, step)), Said(weekdays=days), "day", 1)
    if said.past is not None or (step >= DAY and len(days) < 7):
        raise Unclear(f"Every {duration(step)} does not keep to the clock.")
    return {"every": step} | (
        {"active_hours": _active_hours(timezone, days)} if len(days) < 7 else {}
    )


def _between(said: Said, step: int, days: tuple[int, ...], timezone: str) -> Fields:
    """From the start of the hours, afresh each day, and up to their end."""
    start, end = seconds_of(said.between or ())
    if start % DAY == end % DAY or step % MINUTE or step >= DAY:
        raise Unclear("Give two times that differ, and whole minutes that fit between them.")
    first = start if said.past is None else start + (said.past * MINUTE - start) % HOUR
    times = range(first, end + DAY * (end < start), step)
    if not times:
        raise Unclear("No such time falls between these two.")
    overnight = times[-1] >= DAY and len(days) < 7
    on = Said(weekdays=None if overnight else days)
    fields = at_times(tuple(sorted(time % DAY for time in times)), on, "day", 1)
    if overnight:
        fields["active_hours"] = _active_hours(timezone, days, start=clock(start), end=clock(end))
    return fields


def _once(said: Said, now: datetime, timezone: str) -> str:
    if said.delay is not None and not said.times:
        _only(said, {"delay", "once"})
        return iso(now + timedelta(seconds=said.delay))
    today = wall_time(now, zone(timezone))
    times = times_of_day(said)
    if len(times) > 1 or (said.delay or 0) % DAY:
        raise Unclear("A one-off has one time.", "tomorrow at 9", "in 20 minutes")
    if said.delay is not None or said.days_ahead is not None:
        _only(said, {"days_ahead" if said.delay is None else "delay", "once", *_TIME_OF_DAY})
        ordinal = today.toordinal() + (said.days_ahead or (said.delay or 0) // DAY)
        after_midnight = said.half == "night" and times[0] < 6 * HOUR
        if after_midnight and today.hour < 6:
            raise Unclear("At this hour, that could be either of two nights.", "in 2 hours")
        return wall_on(ordinal + after_midnight, times[0]).isoformat()
    _only(said, {"dates", "months", "year", "once", "coming", "weekdays", *_TIME_OF_DAY})
    for day in _days_meant(said, today.date()):
        wall = wall_on(day.toordinal(), times[0])
        if said.year or wall > today:
            if said.weekdays not in (None, (day.weekday(),)):
                raise Unclear(f"{day.isoformat()} is a {day_name[day.weekday()]}.")
            return wall.isoformat()
    raise Unclear("That is not one date on the calendar.", "once on March 3 at 9am")


def _days_meant(said: Said, today: date) -> Iterator[date]:
    """The dates that a one-off could fall on, in order."""
    if not (said.dates or said.months):
        week = (today + timedelta(days=ahead) for ahead in range(8))
        yield from (day for day in week if day.weekday() in weekdays_in(said))
    dates = list(product(said.months or (), said.dates or ()))
    years = [said.year] if said.year else range(today.year, today.year + 9)
    for year in years if len(dates) == 1 else ():
        with suppress(ValueError):
            if 1970 < year <= LAST_YEAR:
                yield date(year, *dates[0])


def _on_the_calendar(said: Said) -> Fields:
    _only(said, {"period", "places", "dates", "months", *_WEEK, *_TIME_OF_DAY})
    monthly = said.dates or said.places
    if said.period:
        unit, count = said.period
    elif said.repeats or (said.places and said.months):
        unit, count = "month" if monthly else "day", 1
    else:
        raise Unclear("This could mean once or again and again.", *_either_way(said))
    on_weekdays = said.weekdays or said.but_weekdays
    complete = {
        "day": not monthly and (count == 1 or not on_weekdays),
        "week": said.weekdays and not monthly,
        "month": monthly and not on_weekdays,
        "year": monthly and said.months and not on_weekdays,
    }
    if not complete[unit] or (said.dates and said.places):
        raise Unclear("It is not clear which days are meant.", *_with_days(said))
    return at_times(times_of_day(said), said, unit, count)


def _with_days(said: Said) -> list[str]:
    at = "" if said.times else " at 09:00"
    return [f"{{}} on {days}{at}" for days in ("Monday", "the 1st", "January 1")]


def _either_way(said: Said) -> list[str]:
    if said.weekdays:
        forms = ["every {}", "once {}"]
    elif said.months:
        forms = ["every year {}", "once {}"]
    else:
        forms = ["monthly {}", "daily {}", "once {}"]
    return forms if said.times else [f"{form} at 09:00" for form in forms]


def first_day(rule: str, start: datetime, timezone: str) -> datetime:
    """Intervals count from the first day that fits: "every other Friday" from the coming one."""
    start = start.replace(microsecond=0)
    each = read_rule(rrule_parts.with_parts(rule, INTERVAL=None), start, timezone)
    ahead = each.recurrence.days_from(0)
    return next((wall_on(day, 0) for day, _ in ahead), start).replace(second=0)


def _active_hours(timezone: str, days: tuple[int, ...], **hours: str) -> ActiveHours:
    weekdays = [WEEKDAYS[day] for day in days]
    return ActiveHours.model_validate({"timezone": timezone, "weekdays": weekdays, **hours})
