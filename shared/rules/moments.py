"""A day, and perhaps a time on it, as someone asking about a routine would name them."""

import re
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from shared.rules.days import DAY
from shared.rules.errors import Invalid
from shared.rules.zones import fixed_instant, wall_time, zone

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NAMED_TIMES = {"noon": time(12), "midnight": time()}
_CLOCK = r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?::(?P<second>\d\d))?)? ?(?P<half>[ap]\.?m\.?)?"
_TIME = rf"(?:at )?(?P<time>noon|midnight|{_CLOCK})"
_DAY = r"(?:on )?(?P<day>(?:last |next )?[a-z]+|\d{4}-\d\d-\d\d)"
_FORMS = [
    re.compile(form, re.ASCII) for form in (_TIME, _DAY, f"{_DAY} {_TIME}", f"{_TIME} {_DAY}")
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
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not match:
        return _instant(text, timezone)
    parts = match.groupdict()
    day = _day(parts["day"], today) if parts.get("day") else today
    if not parts.get("time"):
        return Moment(day, None)
    wall = datetime.combine(day, _time(parts))
    if not parts.get("day") and fixed_instant(wall, tz) > now:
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
    back = (today.weekday() - weekday) % 7
    return today - {"": back, "last": back or 7, "next": back - 7}[which] * DAY


def _time(parts: dict[str, str]) -> time:
    if parts["time"] in _NAMED_TIMES:
        return _NAMED_TIMES[parts["time"]]
    hour = int(parts["hour"])
    if half := parts["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * half.startswith("p")
    return time(hour, int(parts["minute"] or 0), int(parts["second"] or 0))
