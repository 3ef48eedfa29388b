"""Reading a cron expression into the values that each field names."""

import re
from dataclasses import dataclass
from functools import lru_cache

from croniter import CroniterError, croniter

from shared.rules.errors import Unparseable
from shared.rules.timings.base import MONTHS

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_RANGE = re.compile(r"(?:\*|([0-9]{1,2}|[a-z]{3})(?:-([0-9]{1,2}|[a-z]{3}))?)(?:/([0-9]{1,3}))?")
_SPECIAL_DAY = re.compile(r"l|lw|([1-9]|[12][0-9]|3[01])w")
_SPECIAL_WEEKDAY = re.compile(rf"([0-7]|{'|'.join(_WEEKDAYS)})(?:#([1-5])|(l))")
LAST = -1


@dataclass(frozen=True)
class _Field:
    name: str
    index: int
    values: range
    names: tuple[str, ...] = ()


_MINUTE = _Field("minute", 0, range(60))
_HOUR = _Field("hour", 1, range(24))
_DAY = _Field("day", 2, range(1, 32))
_MONTH = _Field("month", 3, range(1, 13), MONTHS)
_WEEKDAY = _Field("weekday", 4, range(7), _WEEKDAYS)


@dataclass(frozen=True)
class CronFields:
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: tuple[int, ...]
    special_days: tuple[str, ...]
    """`l`, `lw` or `15w`."""
    months: tuple[int, ...]
    weekdays: tuple[int, ...]
    """From Sunday, which is 0."""
    nth_weekdays: tuple[tuple[int, int], ...]
    """Pairs of a weekday and its place in the month, which may be `LAST`."""
    follows_real_time: bool
    either_day: bool
    """Whether one of the two day fields is enough."""


def read_fields(expression: str) -> CronFields:
    parts = _NICKNAMES.get(expression.lower(), expression.lower()).split()
    if len(parts) != 5 or len(expression) > 500:
        raise _refusal(
            "Give five fields (minute, hour, day, month, weekday), such as '0 9 * * 1-5'. "
            "There is none for seconds or the year, and a zone goes in timezone."
        )
    minute, hour, day, month, weekday = parts
    day, weekday = ("*" if part == "?" else part for part in (day, weekday))
    special_days = [term for term in day.split(",") if _SPECIAL_DAY.fullmatch(term)]
    nths = [match for term in weekday.split(",") if (match := _SPECIAL_WEEKDAY.fullmatch(term))]
    return CronFields(
        minutes=_values(minute, _MINUTE),
        hours=_values(hour, _HOUR),
        days=_values(day, _DAY, less=special_days),
        special_days=tuple(sorted(set(special_days))),
        months=_values(month, _MONTH),
        weekdays=_values(weekday, _WEEKDAY, less=[match[0] for match in nths]),
        nth_weekdays=tuple(
            sorted({(_number(nth[1], _WEEKDAY) % 7, int(nth[2] or LAST)) for nth in nths})
        ),
        follows_real_time=minute.startswith("*") or hour.startswith("*"),
        either_day=not (day.startswith("*") or weekday.startswith("*")),
    )


def _values(text: str, field: _Field, less: list[str] | None = None) -> tuple[int, ...]:
    terms = set(text.split(",")) - set(less or ())
    return tuple(sorted({value for term in terms for value in _expand(term, field)}))


@lru_cache(maxsize=2048)
def _expand(term: str, field: _Field) -> list[int]:
    match = _RANGE.fullmatch(term)
    if not match or (match[3] and not int(match[3])):
        raise _unreadable(term, field)
    # croniter reads 9-9 as every hour.
    if match[2] and _number(match[1], field) == _number(match[2], field):
        term = match[1]
    parts = ["*"] * 5
    parts[field.index] = term
    try:
        values = croniter.expand(" ".join(parts))[0][field.index]
    except CroniterError:
        raise _unreadable(term, field) from None
    return list(field.values) if "*" in values else [int(value) for value in values]


def _number(text: str, field: _Field) -> int:
    if text in field.names:
        return field.names.index(text) + field.values.start
    if not text.isdigit():
        raise _unreadable(text, field)
    return int(text)


def _unreadable(term: str, field: _Field) -> Unparseable:
    return _refusal(
        f"{term[:20]!r} cannot be read as the {field.name}. Use *, a value from "
        f"{field.values[0]} to {field.values[-1]}, a range, a list, or a step of 1 or more."
    )


def _refusal(detail: str) -> Unparseable:
    return Unparseable(f"cron: {detail}", field="cron")
