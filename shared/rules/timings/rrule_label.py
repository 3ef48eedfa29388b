"""A recurrence rule in words."""

from calendar import day_name, month_name
from zoneinfo import ZoneInfo

from shared.rules.english import counted, listed
from shared.rules.timings.base import DAY, HOUR
from shared.rules.timings.rrule_days import Recurrence
from shared.rules.timings.rrule_parts import WITHIN_A_DAY, DayFilter
from shared.rules.timings.wording import (
    date_in_words,
    every,
    place_in_words,
    spans,
    times_in_words,
    wall_in_words,
)

_PERIODS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}


def describe(rule: Recurrence, tz: ZoneInfo) -> str:
    parts = rule.parts
    times, selection = _times(rule)
    days = _days(rule.filter, parts.frequency)
    period = _PERIODS.get(parts.frequency)
    if period and parts.interval > 1:
        days = f"{days}, every" if days else "every"
        days += f" {parts.interval:,} {period}s"
    elif not days and times.startswith("At") and "every hour" not in times:
        days = "every day"
    ending = ""
    if parts.count:
        ending = f", {counted(parts.count, 'time')} from {date_in_words(rule.start)}"
    elif parts.until:
        ending = f", until {wall_in_words(parts.until)}{' UTC' * bool(parts.until.tzinfo)}"
    return f"{times} {days}".rstrip() + f"{selection}{ending} ({tz.key})"


def _times(rule: Recurrence) -> tuple[str, str]:
    """The times of day, and what BYSETPOS does that they do not already show."""
    parts = rule.parts
    if parts.frequency in WITHIN_A_DAY and (DAY % rule.step or not rule.phases):
        return _drifting(rule), ""
    if rule.daily and rule.phases:
        return times_in_words(next(iter(rule.phases.values()))), ""
    if not parts.positions:
        return times_in_words(rule.times), ""
    days = _days_a_period(rule.filter, parts.frequency)
    picks = rule.picks_from(days)
    if len(picks) == days and len({times for _, times in picks}) == 1:
        return times_in_words(picks[0][1]), ""
    places = _places(parts.positions)
    return times_in_words(
        rule.times
    ), f", only the {places} of these in each {_PERIODS[parts.frequency]}"


def _days_a_period(days: DayFilter, frequency: str) -> int:
    """How many days each period has, or 0 if that varies."""
    if frequency == "WEEKLY":
        return 0 if days.months else len(days.weekdays)
    places = [place * 7 for _, place in days.nth_weekdays] or days.month_days
    mixed = days.weekdays or (days.nth_weekdays and days.month_days)
    steady = frequency == "MONTHLY" and not mixed and all(0 < place <= 28 for place in places)
    return len(places) if steady else 0


def _drifting(rule: Recurrence) -> str:
    """A step that falls at other times from one day to the next."""
    parts, words = rule.parts, every(rule.step)
    if parts.frequency == "HOURLY" and parts.minutes:
        past = sorted({time % HOUR // 60 for times in rule.phases.values() for time in times})
        words += f", at minute {spans(past or parts.minutes, str)}"
    elif parts.minutes:
        words += f", when that is minute {spans(parts.minutes, str)}"
    return words + (f", during hour {spans(parts.hours, str)}" if parts.hours else "")


def _days(days: DayFilter, frequency: str) -> str:
    within = "month" if frequency == "MONTHLY" or days.months else "year"
    weekdays = [spans(days.weekdays, day_name.__getitem__)] if days.weekdays else []
    weekdays += [
        f"the {place_in_words(place)} {day_name[weekday]} of the {within}"
        for weekday, place in days.nth_weekdays
    ]
    tests = [_numbered(days.month_days, "day", "month"), _numbered(days.year_days, "day", "year")]
    tests.append(listed(weekdays) if weekdays else "")
    words = [f"on {' when that is '.join(filter(None, tests))}"] * any(tests)
    if days.weeks:
        words.append(f"in {_numbered(days.weeks, 'week', 'year')}")
    if 0 < len(days.months) < 12:
        words += ["every day"] * (not words and frequency == "DAILY")
        words.append(f"in {spans(days.months, month_name.__getitem__)}")
    return " ".join(words)


def _numbered(values: tuple[int, ...], noun: str, within: str) -> str:
    forward, back = [each for each in values if each > 0], [each for each in values if each < 0]
    words = [f"{noun} {spans(forward, str)}"] if forward else []
    words += [f"the {_places(tuple(back))} {noun}"] if back else []
    return f"{listed(words)} of the {within}" if words else ""


def _places(places: tuple[int, ...]) -> str:
    return listed([place_in_words(each) for each in sorted(places, key=lambda n: (n < 0, n))])
