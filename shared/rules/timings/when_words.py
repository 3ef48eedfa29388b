"""Reading plain language into clauses. They may come in any order, and each word must be in one."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from shared.rules.timings.base import DAY, HOUR, MINUTE, MONTHS
from shared.rules.timings.when_said import Clock, Said, Unclear

_PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1}
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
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
_OF_MONTH = r" of (?:the |every |each |a )?month"
_CLOCK = r"(?:noon|midday|midnight|\d\d?(?:[:.h]\d\d(?::00)?|h)?(?: ?[ap]m| o'?clock)?)"
_TIME = rf"(?:12 noon|12 midnight|{_CLOCK})(?= |$)"
_PLAIN_TIME = rf"(?=noon|midday|midnight|\d+(?:[:.]| ?[ap]m| o'?clock)){_TIME}"
_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?)(?![a-z])"
_AMOUNT = rf"\d{{1,7}}(?:\.\d{{1,2}})? ?{_UNIT}"
_LENGTH = rf"{_AMOUNT}(?:(?: and | )?{_AMOUNT})*"
_LIMIT = re.compile(r"(?:start|begin|end|until|till|for )")


def read_clauses(text: str) -> Said:
    said, position = Said(), 0
    while position < len(text):
        matches = [(pattern.match(text, position), read) for pattern, read in _CLAUSES]
        match, read = max(matches, key=lambda each: each[0].end() if each[0] else 0)
        if not match:
            raise _unread(text[position:])
        for name, value in read(match).items():
            if value is not None and getattr(said, name) not in (None, value):
                raise Unclear(f"{match[0].strip()!r} does not fit with what comes before it.")
            setattr(said, name, getattr(said, name) if value is None else value)
        position = match.end()
    return said


def _unread(rest: str) -> Unclear:
    problem = f"{rest[:40]!r} was not understood."
    if _LIMIT.match(rest):
        problem += " A start or an end goes in starts_at, ends_at or max_runs."
    elif rest.startswith("and "):
        problem += " Two schedules take two routines."
    return Unclear(problem)


def _length(text: str) -> int:
    amounts = re.findall(r"([\d.]+) ?([a-z])", text)
    seconds = sum(Fraction(number) * _SECONDS[unit] for number, unit in amounts)
    if seconds != int(seconds) or seconds > 3660 * DAY:
        raise Unclear(f"{text!r} is not a whole number of seconds within ten years.")
    return int(seconds)


def _clocks(text: str) -> tuple[Clock, ...]:
    return tuple(_clock(match[0]) for match in re.finditer(_TIME, text))


def _clock(text: str) -> Clock:
    if re.search("noon|mid", text):
        return Clock(0 if "night" in text else 12 * HOUR, certain=True, by_name=True)
    hour, minute = [*map(int, re.findall(r"\d+", text)), 0][:2]
    halved = text.endswith("m")
    if minute > 59 or (not 1 <= hour <= 12 if halved else hour * 60 + minute > 24 * 60):
        raise Unclear(f"{text!r} is not a time of day.")
    certain = halved or text.startswith("0") or hour > 12 or "h" in text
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
    return tuple(sorted({MONTHS.index(name[:3]) + 1 for name in re.findall(_MONTH, text)}))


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


def _next_weekday(match: re.Match[str]) -> dict[str, Any]:
    raise Unclear(
        f"{match[0].strip()!r} could be the coming one or the one after.",
        match.string.replace("next ", "this ", 1),
    )


def _in_a_month(match: re.Match[str], **found: Any) -> dict[str, Any]:
    return {**found, "repeats": bool(match["monthly"]) or None}


def _on_places(match: re.Match[str]) -> dict[str, Any]:
    weekday = _weekdays(match[2])[0] if re.fullmatch(_DAY, match[2]) else None
    places = _numbers(match[1], 23 if weekday is None else 5)
    found = _in_a_month(match, places=(places, weekday))
    # "Every second Monday" may mean every other one. The first and the last have no such reading.
    each = re.match(_EVERY, match[0]) and (len(places) > 1 or abs(places[0]) == 1)
    return found | {"repeats": True} if each else found


def _in_a_quarter(match: re.Match[str]) -> dict[str, Any]:
    last = match[1] == "last"
    months = tuple(range(3 if last else 1, 13, 3))
    return {"dates": (-1 if last else 1,), "months": months, "repeats": True}


def _so_many_times(match: re.Match[str]) -> dict[str, Any]:
    wakes, random = int(match[1] or 2), bool(match[2]) or None
    if match[3] != "hour":
        return {"wakes": wakes, "random": random, "period": match[3] and (match[3], 1)}
    if not wakes or 60 % wakes or random or match[0].startswith("up to"):
        raise Unclear("Give the minutes between wake-ups.", "every 15 minutes")
    return {"step": HOUR // wakes}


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
    (rf"(?:only )?(?:on )?({_EVERY} (other )?)?({_DAY_LIST})(?: only)?", _on_weekdays),
    (
        rf"(?:except(?: for)?|excluding|but not)(?: on)? ({_DAY_LIST})",
        lambda m: {"but_weekdays": _weekdays(m[1])},
    ),
    (
        rf"(?:this coming|this|the coming) ({_DAY})",
        lambda m: {"weekdays": _weekdays(m[1]), "coming": True},
    ),
    (rf"next ({_DAY})", _next_weekday),
    (rf"{_ON}(first|1st|last) day of (?:the |every |each )?quarter", _in_a_quarter),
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
        r"(?:up to )?(?:(\d{1,4}) ?(random )?(?:times|x)|twice)"
        r"(?: (?:an?|per) (hour|day|week|month))?",
        _so_many_times,
    ),
    (r"randomly|at (?:a )?random(?: times?| moments?)?", lambda m: {"random": True}),
    (
        rf"(?:in|after) ({_LENGTH})(?:'? time| from now)?|({_LENGTH}) from now",
        lambda m: {"delay": _length(m[1] or m[2])},
    ),
    (r"(?:the )?day after tomorrow", lambda m: {"days_ahead": 2}),
    (r"this (morning|afternoon|evening)", lambda m: {"days_ahead": 0, "half": m[1]}),
    (r"today|tomorrow", lambda m: {"days_ahead": int("tomorrow" in m[0])}),
    (r"tonight", lambda m: {"days_ahead": 0, "half": "night"}),
    (r"once", lambda m: {"once": True}),
    (r",", lambda m: {}),
]
_CLAUSES = [(re.compile(rf"(?:{pattern})(?: |$)", re.ASCII), read) for pattern, read in _GRAMMAR]
