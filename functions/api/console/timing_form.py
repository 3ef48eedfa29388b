"""The editor's ways of saying when, to a timing and back."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from shared.rules.cadence import TIMING_KEYS, Cadence
from shared.rules.errors import Invalid
from shared.rules.timings.window import read_clock_time
from shared.rules.timings.wording import duration
from shared.rules.zones import wall_time, zone

Fields = dict[str, Any]
_AT_ONE_TIME = re.compile(r"(\d{1,2}) (\d{1,2}) \* \* (\*|[0-7](-[0-7])?(,[0-7](-[0-7])?)*)")
_BLANK = {
    "style": "words",
    "daily_time": "09:00",
    "weekly_time": "09:00",
    "weekdays": ["1", "2", "3", "4", "5"],
    "start": "09:00",
    "end": "17:00",
    "max_wakes": 3,
}
_MAIN_FIELD = {
    "words": "words",
    "daily": "daily_time",
    "weekly": "weekly_time",
    "window": "max_wakes",
    "advanced": "expression",
    "event": "event_type",
}


def timing_of(form: Form) -> Fields:
    if form["style"] not in _READERS:
        raise Invalid(f"style: {t('editor.choose_style')}", field="style")
    timing = _READERS[form["style"]](form)
    return timing if {"window", "event"} & timing.keys() else timing | _zone(form)


def timing_aliases(form: Form) -> dict[str, str]:
    """Whatever is wrong with the timing is shown beside the field that it was typed in."""
    main = _MAIN_FIELD.get(form["style"], "style")
    parts = {f"window.{name}": name for name in ("timezone", "start", "end", "max_wakes")}
    parts |= {f"event.{name}": f"event_{name}" for name in ("connection", "filter")}
    return dict.fromkeys(TIMING_KEYS, main) | parts | {"weekdays": "weekdays"}


def timing_values(cadence: Cadence | None, timezone: str) -> Fields:
    """What the form starts with: the simplest style that says this timing exactly."""
    if not cadence:
        return _BLANK | {"timezone": timezone}
    return _BLANK | {"timezone": cadence.zone_name or "UTC"} | _in_a_style(cadence)


def on_the_wall(text: str | None, timezone: str | None) -> str:
    """A stored time, as a field for a local date and time holds it."""
    if not text:
        return ""
    stored = datetime.fromisoformat(text)
    wall = wall_time(stored, zone(timezone)) if stored.tzinfo else stored
    return wall.isoformat(timespec="minutes")


def _in_a_style(cadence: Cadence) -> Fields:
    if window := cadence.window:
        return {"style": "window", **dict(window)}
    if event := cadence.event:
        wanted = json.dumps(event.filter, ensure_ascii=False) if event.filter else ""
        told = {"event_type": event.type, "event_connection": event.connection}
        return {"style": "event", "event_filter": wanted, **told}
    if cadence.every:
        return {"words": f"every {duration(cadence.every)}"}
    if cadence.at:
        return {"words": on_the_wall(cadence.at, cadence.timezone).replace("T", " at ")}
    advanced = {"style": "advanced", "expression": cadence.cron or cadence.rrule or cadence.when}
    simple = _AT_ONE_TIME.fullmatch(cadence.cron or "")
    if not simple or int(simple[1]) > 59 or int(simple[2]) > 23:
        return advanced
    clock = f"{simple[2]:0>2}:{simple[1]:0>2}"
    times = advanced | {"daily_time": clock, "weekly_time": clock}
    if simple[3] == "*":
        return times | {"style": "daily"}
    ranges = [(int(part[0]), int(part[-1])) for part in simple[3].split(",")]
    if any(first > last for first, last in ranges):
        return advanced
    days = {str(day % 7) for first, last in ranges for day in range(first, last + 1)}
    return times | {"style": "weekly", "weekdays": sorted(days)}


def _zone(form: Form) -> Fields:
    return {"timezone": form.text("timezone")}


def _needed(form: Form, name: str) -> str:
    if not (text := form.text(name)):
        raise Invalid(f"{name}: {t(f'editor.needed.{name}')}", field=name)
    return text


def _cron(form: Form, name: str, days: str) -> Fields:
    hour, minute = read_clock_time(form[name], name).split(":")
    return {"cron": f"{int(minute)} {int(hour)} * * {days}"}


def _weekly(form: Form) -> Fields:
    _needed(form, "weekdays")
    return _cron(form, "weekly_time", ",".join(sorted(form.all("weekdays"))))


def _window(form: Form) -> Fields:
    _needed(form, "max_wakes")
    times = {"start": form["start"], "end": form["end"], "max_wakes": form.whole("max_wakes")}
    return {"window": {"timezone": _needed(form, "timezone"), **times}}


def _advanced(form: Form) -> Fields:
    text = _needed(form, "expression")
    return {"rrule" if "=" in text else "cron": text}


def _event(form: Form) -> Fields:
    given = {"type": _needed(form, "event_type"), "connection": form.text("event_connection")}
    try:
        wanted = json.loads(form.text("event_filter") or "null")
    except (ValueError, RecursionError):
        wanted = False
    if not isinstance(wanted, dict | None):
        raise Invalid(f"event_filter: {t('editor.not_a_filter')}", field="event_filter")
    return {"event": given | {"filter": wanted or None}}


_READERS: dict[str, Callable[[Form], Fields]] = {
    "words": lambda form: {"when": _needed(form, "words")},
    "daily": lambda form: _cron(form, "daily_time", "*"),
    "weekly": _weekly,
    "window": _window,
    "advanced": _advanced,
    "event": _event,
}
