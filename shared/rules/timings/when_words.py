"""Reading plain language into clauses. They may come in any order, and each word must be in one."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any, NamedTuple

from shared.rules.timings.base import DAY, HOUR, MINUTE

_ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_NUMBERS = {word: number for number, word in enumerate((*_ONES, "ten", "eleven", "twelve"), 1)}
_NUMBERS |= {"fifteen": 15, "sixty": 60, "ninety": 90, **_TENS}
_NUMBER = rf"\b(?:({'|'.join(_TENS)}) (?:- )?(?=(?:{'|'.join(_ONES)})\b))?({'|'.join(_NUMBERS)})\b"
_PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1}
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_ADVERBS = {
    "daily": ("day", 1),
    "everyday": ("day", 1),
    "weekly": ("week", 1),
    "fortnightly": ("week", 2),
    "every fortnight": ("week", 2),
    "monthly": ("month", 1),
    "yearly": ("year", 1),
    "annually": ("year", 1),
}

_EVERY = r"(?:every|each)"
_AND = r"(?: , and | , | and )"
_TO = r" (?:-|to|through|thru|until|till) "
_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?s?"
_WORKDAY = r"(?:week ?day|work ?day|working day|business day)s?"
_DAY_TERM = rf"(?:{_DAY}(?:{_TO}{_DAY})?|{_WORKDAY}|weekends?)\b"
_DAY_LIST = rf"{_DAY_TERM}(?:(?:{_AND}| / | ){_DAY_TERM})*"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_NTH = rf"(?:\d\d?(?:st|nd|rd|th)|{'|'.join(_PLACES)})"
_NTHS = rf"{_NTH}(?:{_AND}(?:the )?{_NTH})*"
_OF_MONTH = r" of (?:the|every|each|a) month"
_CLOCK = r"(?:noon|midday|midnight|\d\d?(?:[:.h]\d\d(?::00)?)?(?: ?[ap]m| o'?clock)?)"
_TIME = rf"(?:12 noon|12 midnight|{_CLOCK})(?= |$)"
_PLAIN_TIME = rf"(?=noon|midday|midnight|\d+(?:[:.]| ?[ap]m| o'?clock)){_TIME}"
_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?)(?![a-z])"
_AMOUNT = rf"\d{{1,7}}(?:\.\d{{1,2}})? ?{_UNIT}"
_LENGTH = rf"(?:half (?:an |- )?hour|{_AMOUNT}(?:(?: and | )?{_AMOUNT})*)"


class Unclear(Exception):
    """What could not be understood, and forms to suggest if there are obvious ones."""

    def __init__(self, problem: str, *forms: str) -> None:
        self.problem, self.forms = problem, forms


class Clock(NamedTuple):
    second: int
    certain: bool
    """False for an hour from 1 to 12 with nothing to say which half of the day it is in."""
    twelve_hour: bool = False


@dataclass
class Said:
    """Each field is one kind of clause."""

    step: int | None = None
    period: tuple[str, int] | None = None
    weekdays: tuple[int, ...] | None = None
    """From Monday, which is 0."""
    repeats: bool | None = None
    but_weekdays: tuple[int, ...] | None = None
    places: tuple[tuple[int, ...], int | None] | None = None
    """Places in the month, and their weekday, or None for any working day."""
    dates: tuple[int, ...] | None = None
    months: tuple[int, ...] | None = None
    year: int | None = None
    times: tuple[Clock, ...] | None = None
    half: str | None = None
    past: int | None = None
    between: tuple[Clock, ...] | None = None
    wakes: int | None = None
    random: bool | None = None
    delay: int | None = None
    days_ahead: int | None = None
    once: bool | None = None

    @property
    def kinds(self) -> set[str]:
        return {field.name for field in fields(self) if getattr(self, field.name) is not None}


def tidied(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    text = re.sub(r"(?<![a-z])([ap])\. ?m\b\.?", r"\1m", text)
    text = re.sub(r"(?<=[a-z])\.(?!\w)|[.!]\s*$", " ", text).replace("&", " and ")
    text = re.sub(r"(?<=\d{4}-\d\d-\d\d)t", " ", text)
    text = re.sub(r"[,/]|[-\u2010-\u2015]", lambda m: f" {m[0] if m[0] in ',/' else '-'} ", text)
    text = " ".join(text.replace("@", " at ").split())
    text = re.sub(rf"(?<=in )an?(?= {_UNIT})", "1", text)
    return re.sub(_NUMBER, lambda m: str(_NUMBERS.get(m[1], 0) + _NUMBERS[m[2]]), text)


def read_clauses(text: str) -> Said:
    said, position = Said(), 0
    while position < len(text):
        matches = [(pattern.match(text, position), read) for pattern, read in _CLAUSES]
        match, read = max(matches, key=lambda each: each[0].end() if each[0] else 0)
        if not match:
            raise Unclear(f"{text[position:][:40]!r} was not understood.")
        for name, value in read(match).items():
            if value is not None and getattr(said, name) not in (None, value):
                raise Unclear(f"{match[0].strip()!r} does not fit with what comes before it.")
            setattr(said, name, getattr(said, name) if value is None else value)
        position = match.end()
    return said


def _length(text: str) -> int:
    amounts = re.findall(r"([\d.]+) ?([a-z])", text) or [("30", "m")]
    seconds = sum(Fraction(number) * _SECONDS[unit] for number, unit in amounts)
    if seconds != int(seconds) or seconds > 3660 * DAY:
        raise Unclear(f"{text!r} is not a whole number of seconds within ten years.")
    return int(seconds)


def _clocks(text: str) -> tuple[Clock, ...]:
    return tuple(_clock(match[0]) for match in re.finditer(_TIME, text))


def _clock(text: str) -> Clock:
    if re.search("noon|mid", text):
        return Clock(0 if "night" in text else 12 * HOUR, certain=True)
    hour, minute = [*map(int, re.findall(r"\d+", text)), 0][:2]
    halved = text.endswith("m")
    if minute > 59 or (not 1 <= hour <= 12 if halved else hour * 60 + minute > 24 * 60):
        raise Unclear(f"{text!r} is not a time of day.")
    certain = halved or text.startswith("0") or hour > 12
    hour = hour % 12 + 12 * text.endswith("pm") if halved else hour
    return Clock(hour * HOUR + minute * MINUTE, certain, halved)


def _weekdays(text: str) -> tuple[int, ...]:
    days: set[int] = set()
    for term in re.findall(_DAY_TERM, text):
        ends = [_DAYS.index(word[:3]) for word in term.split() if re.fullmatch(_DAY, word)]
        first, last = (ends[0], ends[-1]) if ends else (5, 6) if "weekend" in term else (0, 4)
        days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
    return tuple(sorted(days))


def _numbers(text: str, most: int) -> tuple[int, ...]:
    words = re.findall(rf"\d+|{'|'.join(_PLACES)}", text)
    numbers = tuple(sorted({_PLACES.get(word) or int(word) for word in words}))
    if 0 in numbers or numbers[-1] > most:
        raise Unclear(f"No month has what {text!r} names.")
    return numbers


def _months(text: str) -> tuple[int, ...]:
    return tuple(sorted({_MONTHS.index(name[:3]) + 1 for name in re.findall(_MONTH, text)}))


def _every_period(match: re.Match[str]) -> dict[str, Any]:
    count = 2 if match[1] == "other " else int(match[1] or 1)
    if not 0 < count <= 1000:
        raise Unclear(f"{match[0].strip()!r} needs a number from 1 to 1,000.")
    return {"period": (match[2], count)}


def _on_weekdays(match: re.Match[str]) -> dict[str, Any]:
    days = _weekdays(match[3])
    if match[2] and not re.fullmatch(rf"{_DAY}(?:{_AND}{_DAY})*|weekend", match[3]):
        raise Unclear("'Every other' needs days by name.", "every other Friday at 17:00")
    plural = len(days) > 1 or match[3].endswith("days")
    period = ("week", 2) if match[2] else None
    return {"weekdays": days, "repeats": bool(match[1] or plural) or None, "period": period}


def _in_a_month(match: re.Match[str], **found: Any) -> dict[str, Any]:
    return {**found, "repeats": bool(match["monthly"]) or None}


def _on_places(match: re.Match[str]) -> dict[str, Any]:
    weekday = _weekdays(match[2])[0] if re.fullmatch(_DAY, match[2]) else None
    return _in_a_month(match, places=(_numbers(match[1], 23 if weekday is None else 5), weekday))


def _on_a_date(day: str, month: int, year: str | None, every: str | None = None) -> dict[str, Any]:
    if not 1 <= month <= 12:
        raise Unclear(f"There is no month {month}.")
    return {
        "dates": _numbers(day, 31),
        "months": (month,),
        "year": int(year) if year else None,
        "period": ("year", 1) if every else None,
    }


_ON = r"(?:on )?(?:the )?"
_YEAR = r"(?:(?: ,)? (\d{4}))?"
_HALF = r"(morning|afternoon|evening|night)"
_Read = Callable[[re.Match[str]], dict[str, Any]]
_GRAMMAR: list[tuple[str, _Read]] = [
    (rf"(?:once )?{_EVERY} (other |\d{{1,7}} )?(day|week|month|year)s?", _every_period),
    (r"once (?:a|per) ()(day|week|month|year)", _every_period),
    ("|".join(_ADVERBS), lambda m: {"period": _ADVERBS[m[0].strip()]}),
    (rf"(?:once )?{_EVERY} ({_LENGTH})", lambda m: {"step": _length(m[1])}),
    (rf"{_EVERY} (other )?(hour|minute)", lambda m: {"step": _SECONDS[m[2][0]] * (1 + bool(m[1]))}),
    (r"hourly|once (?:an|per) hour", lambda m: {"step": HOUR}),
    (rf"(?:on )?({_EVERY} (other )?)?({_DAY_LIST})", _on_weekdays),
    (rf"(?:except|but not)(?: on)? ({_DAY_LIST})", lambda m: {"but_weekdays": _weekdays(m[1])}),
    (rf"(?:{_ON}|{_EVERY} )({_NTHS}) ({_DAY}|{_WORKDAY})(?P<monthly>{_OF_MONTH})?", _on_places),
    (
        rf"(?:{_ON}|{_EVERY} (?=.*{_OF_MONTH}))({_NTHS})(?: day)?(?P<monthly>{_OF_MONTH})?",
        lambda m: _in_a_month(m, dates=_numbers(m[1], 31)),
    ),
    (
        rf"(?:on days?|on the|day) (\d\d?(?:{_AND}\d\d?)*)(?P<monthly>{_OF_MONTH})?",
        lambda m: _in_a_month(m, dates=_numbers(m[1], 31)),
    ),
    (
        rf"(?:on |({_EVERY}) )?({_MONTH}) (?:the )?({_NTH}|\d\d?){_YEAR}",
        lambda m: _on_a_date(m[3], _months(m[2])[0], m[4], m[1]),
    ),
    (
        rf"(?:{_ON}|({_EVERY}) )({_NTH}|\d\d?) (?:of )?({_MONTH}){_YEAR}",
        lambda m: _on_a_date(m[2], _months(m[3])[0], m[4], m[1]),
    ),
    (r"(?:on )?(\d{4}) - (\d\d?) - (\d\d?)", lambda m: _on_a_date(m[3], int(m[2]), m[1])),
    (rf"(?:in|of) ({_MONTH}(?:{_AND}{_MONTH})*)", lambda m: {"months": _months(m[1])}),
    (
        rf"(?:at {_TIME}|{_PLAIN_TIME})(?:{_AND}(?:at )?{_TIME})*",
        lambda m: {"times": _clocks(m[0])},
    ),
    (rf"(?:in the |at )?{_HALF}s?", lambda m: {"half": m[1]}),
    (rf"{_EVERY} {_HALF}|nightly", lambda m: {"half": m[1] or "night", "period": ("day", 1)}),
    (r"at (?::|minute )([0-5]?\d)", lambda m: {"past": int(m[1])}),
    (r"at ([0-5]?\d)(?: minutes)? past(?: the hour)?", lambda m: {"past": int(m[1])}),
    (r"on the hour", lambda m: {"past": 0}),
    (
        rf"between {_TIME}(?: and |{_TO}){_TIME}|(?:from )?{_TIME}{_TO}{_TIME}",
        lambda m: {"between": _clocks(m[0])},
    ),
    (
        r"(?:up to )?(?:(\d{1,4}) ?(?:times|x)|twice)(?: (?:a|per) day)?",
        lambda m: {"wakes": int(m[1] or 2), "period": ("day", 1) if "day" in m[0] else None},
    ),
    (r"randomly|at (?:a )?random(?: times?| moments?)?", lambda m: {"random": True}),
    (rf"in ({_LENGTH})|({_LENGTH}) from now", lambda m: {"delay": _length(m[1] or m[2])}),
    (r"today|tomorrow", lambda m: {"days_ahead": int("tomorrow" in m[0])}),
    (r"tonight", lambda m: {"days_ahead": 0, "half": "night"}),
    (r"once", lambda m: {"once": True}),
    (r",", lambda m: {}),
]
_CLAUSES = [(re.compile(rf"(?:{pattern})(?: |$)", re.ASCII), read) for pattern, read in _GRAMMAR]
