"""Reading an RFC 5545 recurrence rule. Each part is checked before dateutil sees any."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from shared.rules.errors import TooFrequent, Unparseable
from shared.rules.timings.base import HOUR, MINUTE

MOST_CHARACTERS = 2000
WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
WITHIN_A_DAY = {"MINUTELY": MINUTE, "HOURLY": HOUR}
_FREQUENCIES = (*WITHIN_A_DAY, "DAILY", "WEEKLY", "MONTHLY", "YEARLY")
_RANGES = {
    "INTERVAL": (1, 10_000),
    "COUNT": (1, 10_000),
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYMONTH": (1, 12),
    "BYSETPOS": (-366, 366),
}
_NAMES = {"FREQ", "UNTIL", "BYDAY", "WKST", *_RANGES}
_WEEKDAY = re.compile(rf"([+-]?[0-9]{{1,2}})?({'|'.join(WEEKDAYS)})")
_START = re.compile(r"DTSTART(?:;TZID=([\w/+-]+))?(?:;VALUE=[A-Z-]+)?[:=](\w+)[;\s]*", re.I)


class DayFilter(NamedTuple):
    """The parts that pick days of a year."""

    months: tuple[int, ...]
    month_days: tuple[int, ...]
    year_days: tuple[int, ...]
    weeks: tuple[int, ...]
    weekdays: tuple[int, ...]
    """From Monday, which is 0."""
    nth_weekdays: tuple[tuple[int, int], ...]
    """Pairs of a weekday and its place."""
    week_start: int


@dataclass(frozen=True)
class Parts:
    frequency: str
    interval: int
    count: int | None
    until: datetime | None
    """Naive if it is on the wall clock."""
    days: DayFilter
    hours: tuple[int, ...]
    minutes: tuple[int, ...]
    seconds: tuple[int, ...]
    positions: tuple[int, ...]


def split_start(text: str) -> tuple[str, str | None, str | None]:
    """The rule in its stored form, and the start and zone of a DTSTART that was pasted with it."""
    start = _START.search(text[:MOST_CHARACTERS])
    rule = text[: start.start()] + text[start.end() :] if start else text
    rule = "".join(rule.upper().split()).removeprefix("RRULE:").strip(";")
    if not start:
        return rule, None, None
    return rule, start[2], start[1] or ("UTC" if start[2].upper().endswith("Z") else None)


def read_parts(rule: str) -> Parts:
    given = _named(rule)
    frequency = given.get("FREQ")
    if frequency == "SECONDLY":
        raise TooFrequent(
            "rrule: FREQ=SECONDLY is too fine. Use FREQ=MINUTELY;INTERVAL=5 or more, "
            "or give every, in seconds.",
            field="rrule",
        )
    if frequency not in _FREQUENCIES:
        raise _refusal(f"Give FREQ as one of {', '.join(_FREQUENCIES)}, as in FREQ=DAILY;BYHOUR=9.")
    numbers = {name: _numbers(name, given.get(name)) for name in _RANGES}
    weekdays = [_weekday(term) for term in given["BYDAY"].split(",")] if "BYDAY" in given else []
    if given.get("WKST", "MO") not in WEEKDAYS:
        raise _refusal("Give WKST as a weekday, such as MO.")
    days = DayFilter(
        months=numbers["BYMONTH"],
        month_days=numbers["BYMONTHDAY"],
        year_days=numbers["BYYEARDAY"],
        weeks=numbers["BYWEEKNO"],
        weekdays=tuple(sorted({day for day, place in weekdays if not place})),
        nth_weekdays=tuple(sorted({(day, place) for day, place in weekdays if place})),
        week_start=WEEKDAYS.index(given.get("WKST", "MO")),
    )
    _check_combination(frequency, days, given)
    return Parts(
        frequency=frequency,
        interval=max(numbers["INTERVAL"], default=1),
        count=max(numbers["COUNT"], default=None),
        until=_until(given["UNTIL"]) if "UNTIL" in given else None,
        days=days,
        hours=numbers["BYHOUR"],
        minutes=numbers["BYMINUTE"],
        seconds=numbers["BYSECOND"],
        positions=numbers["BYSETPOS"],
    )


def with_parts(rule: str, **changes: str | None) -> str:
    """The rule with these parts replaced, or left out for None."""
    parts = {**_named(rule), **changes}
    return ";".join(f"{name}={value}" for name, value in parts.items() if value)


def _named(rule: str) -> dict[str, str]:
    if len(rule) > MOST_CHARACTERS:
        raise _refusal(f"This has over {MOST_CHARACTERS:,} characters. Shorten it.")
    if ":" in rule:
        raise _refusal("Give one RRULE and no other line. Days to leave out go in except_dates.")
    named: dict[str, str] = {}
    for name, _, value in (part.partition("=") for part in rule.split(";") if part):
        if name not in _NAMES or name in named:
            raise _refusal(
                f"{name[:20]!r} is not a part of a rule, or is given twice. "
                "A rule reads like FREQ=WEEKLY;BYDAY=MO;BYHOUR=9."
            )
        named[name] = value
    return named


def _numbers(name: str, text: str | None) -> tuple[int, ...]:
    least, most = _RANGES[name]
    terms = [] if text is None else text.split(",") if name.startswith("BY") else [text]
    for term in terms:
        readable = re.fullmatch(r"[+-]?[0-9]{1,6}", term) and least <= int(term) <= most
        if not readable or (least < 0 and not int(term)):
            raise _refusal(
                f"{term[:20]!r} cannot be read as {name}. "
                f"Give a whole number from {least} to {most:,}{', other than 0' * (least < 0)}."
            )
    return tuple(sorted(set(map(int, terms))))


def _weekday(term: str) -> tuple[int, int]:
    match = _WEEKDAY.fullmatch(term)
    if not match or (match[1] and not 0 < abs(int(match[1])) <= 53):
        raise _refusal(f"{term[:20]!r} cannot be read as BYDAY. Give days like MO, 1FR or -1SU.")
    return WEEKDAYS.index(match[2]), int(match[1] or 0)


def _until(text: str) -> datetime:
    if match := re.fullmatch(r"([0-9]{8})(T[0-9]{6})?(Z?)", text):
        try:
            until = datetime.fromisoformat(match[1] + (match[2] or "T235959"))
        except ValueError:
            pass
        else:
            if until.year > 1970:
                return until.replace(tzinfo=UTC if match[3] else None)
    raise _refusal("Give UNTIL as a date or a time after 1970, like 20270630 or 20270630T170000Z.")


def _check_combination(frequency: str, days: DayFilter, given: dict[str, str]) -> None:
    if "COUNT" in given and "UNTIL" in given:
        raise _refusal("COUNT and UNTIL cannot be given together. Remove one.")
    if days.weeks and frequency != "YEARLY":
        raise _refusal("BYWEEKNO needs FREQ=YEARLY. Change one of them.")
    if days.year_days and frequency in ("DAILY", "WEEKLY", "MONTHLY"):
        raise _refusal(f"BYYEARDAY cannot go with FREQ={frequency}. Use FREQ=YEARLY.")
    if days.month_days and frequency == "WEEKLY":
        raise _refusal("BYMONTHDAY cannot go with FREQ=WEEKLY. Use FREQ=MONTHLY.")
    if days.nth_weekdays and (frequency not in ("MONTHLY", "YEARLY") or days.weeks):
        raise _refusal("A numbered BYDAY needs FREQ=MONTHLY, or FREQ=YEARLY with no BYWEEKNO.")
    in_a_month = frequency == "MONTHLY" or days.months
    if in_a_month and any(abs(place) > 5 for _, place in days.nth_weekdays):
        raise _refusal("No month has a weekday more than five times. Number BYDAY from 1 to 5.")


def _refusal(detail: str) -> Unparseable:
    return Unparseable(f"rrule: {detail}", field="rrule")
