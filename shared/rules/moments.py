"""A day, and perhaps a time on it, as someone asking about a routine would name them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from shared.rules.days import DAY
from shared.rules.errors import Invalid
from shared.rules.timings.base import MONTHS
from shared.rules.zones import fixed_instant, wall_time, zone

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NAMED_TIMES = {"noon": time(12), "midnight": time()}
_CLOCK = r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?::(?P<second>\d\d))?)? ?(?P<half>[ap]\.?m\.?)?"
_TIME = rf"(?:at )?(?P<time>noon|midnight|{_CLOCK})"
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*"
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_DAY = r"(?:on )?(?P<day>(?:last |this |next )?[a-z]+|\d{4}-\d\d-\d\d)"
_DATE = rf"(?:on )?(?P<date>(?:{_MONTH} {_NTH}|{_NTH} (?:of )?{_MONTH})(?: \d{{4}})?)"
_PART_OF_DAY = "(?:morning|afternoon|evening|night)"
_WHOLE_DAYS = (
    ("^last night$", "yesterday"),
    (f"^(?:tonight|this {_PART_OF_DAY})$", "today"),
    (f" {_PART_OF_DAY}$", ""),
)
_FORMS = [re.compile(_TIME, re.ASCII)] + [
    re.compile(form, re.ASCII)
    for day in (_DATE, _DAY)
    for form in (day, f"{day} {_TIME}", f"{_TIME} {day}")
]
_LONGEST_AWAY = 3650 * DAY


class Moment(NamedTuple):
    day: date
    at: datetime | None


def read_moment(text: str, timezone: str | None, *, now: datetime) -> Moment:
    """A bare weekday or time is the latest one, since the question is mostly about the past."""
    try:
        moment = _read(" ".join(text.lower().replace(",", " ").split()), timezone, now)
    except (ValueError, OverflowError):
        moment = None
    if not moment or abs(moment.day - now.date()) > _LONGEST_AWAY:
        raise Invalid(
            "when: Give a day within ten years, with a time if you like, such as 'friday', "
            "'yesterday 9am', '2027-03-05' or '2027-03-05T17:00:00Z'.",
            field="when",
        )
    return moment


def _read(text: str, timezone: str | None, now: datetime) -> Moment:
    tz = zone(timezone)
    today = wall_time(now, tz).date()
    for part, whole in _WHOLE_DAYS:
        text = re.sub(part, whole, text)
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not match:
        return _instant(text, timezone)
    parts = match.groupdict()
    named = parts.get("day") or parts.get("date")
    day = (_date if parts.get("date") else _day)(named, today) if named else today
    if not parts.get("time"):
        return Moment(day, None)
    wall = datetime.combine(day, _time(parts))
    if not named and fixed_instant(wall, tz) > now:
        wall -= DAY
    return Moment(wall.date(), fixed_instant(wall, tz))


def _instant(text: str, timezone: str | None) -> Moment:
    # The plus sign of an offset arrives as a space unless it was escaped.
    given = datetime.fromisoformat(re.sub(r"(:\d\d) (\d\d:?\d\d)$", r"\1+\2", text.upper()))
    tz = zone(timezone)
    at = given.astimezone(UTC) if given.tzinfo else fixed_instant(given, tz)
    return Moment(wall_time(at, tz).date(), at)


def _day(text: str, today: date) -> date:
    if text in _NEAR_DAYS:
        return today + _NEAR_DAYS[text] * DAY
    if text[0].isdigit():
        return date.fromisoformat(text)
    which, _, name = text.rpartition(" ")
    (weekday,) = (n for n, each in enumerate(_WEEKDAYS) if len(name) > 2 and each.startswith(name))
    this = today.weekday() - weekday
    back = this % 7
    return today - {"": back, "last": back or 7, "this": this, "next": back - 7}[which] * DAY


def _date(text: str, today: date) -> date:
    """With no year, it is the nearest such day."""
    month = MONTHS.index(re.findall(_MONTH, text)[0][:3]) + 1
    day, *year = map(int, re.findall(r"\d+", text))
    days = []
    for each in year or range(today.year - 1, today.year + 2):
        with suppress(ValueError):
            days.append(date(each, month, day))
    return min(days, key=lambda each: abs(each - today))


def _time(parts: dict[str, str]) -> time:
    if parts["time"] in _NAMED_TIMES:
        return _NAMED_TIMES[parts["time"]]
    hour = int(parts["hour"])
    if half := parts["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * half.startswith("p")
    return time(hour, int(parts["minute"] or 0), int(parts["second"] or 0))
