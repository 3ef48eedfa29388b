"""The editor's form, to a routine's fields and back.

The form remembers a print of what it started with, and only what differs from that is saved. So
it leaves alone what it cannot show, and what someone else changed meanwhile.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.timing_form import Fields, on_the_wall, timing_of, timing_values
from shared.rules.errors import Invalid
from shared.rules.model import digest
from shared.rules.modifiers import WEEKDAYS, ActiveHours
from shared.rules.options import RoutineOptions
from shared.rules.permissions import Custom, Permissions
from shared.views.schedules import Schedule

GUIDED = ("when", "read", "do", "output", "if", "then", "never")
ALIASES = {
    "budget.runs": "budget_runs",
    "budget.usd": "budget_usd",
    "deliver_to": "deliver_to",
    "active_hours": "active_from",
    "active_hours.to": "active_to",
    "active_hours.timezone": "active_zone",
    "post": "chat",
    "chat_id": "chat",
}
_TIMES = ("starts_at", "ends_at", "paused_until")
_PLAIN = (
    *("description", "instruction", "name", "model", "time_limit", "announce", "show_on_board"),
    *("auto_pause_after", "quiet_backoff", "deliver_to", "when_missed"),
    *("max_runs", "jitter_seconds", "chat_name"),
)


def blank_form(timezone: str, **more: object) -> Form:
    usual = {"auto_pause_after": RoutineOptions().auto_pause_after, "when_missed": "run"}
    return _remembering(
        Form(timing_values(None, timezone) | usual | {"permissions": "default"} | more)
    )


def form_of(routine: Schedule, **more: object) -> Form:
    values = {name: getattr(routine, name) for name in _PLAIN} | timing_values(routine, "UTC")
    for name in _TIMES:
        values[name] = on_the_wall(getattr(routine, name), routine.zone_name)
    if routine.budget:
        values |= {"budget_runs": routine.budget.runs, "budget_usd": routine.budget.usd}
    values |= _hours_values(routine.active_hours) | _tools_values(routine.permissions)
    values["except_dates"] = ", ".join(map(str, routine.except_dates))
    values["chat"] = routine.chat_id or routine.post
    return _remembering(Form(values | {"writing": "text"} | more))


def changes_in(form: Form, *, new: bool) -> Fields:
    """Refuses with all that cannot be read. A new routine always gets its words and its timing."""
    changes: Fields = {}
    mistakes = []
    for name, read in _READERS.items():
        try:
            changes |= _if_changed(form, name, read(form), new and name in _ESSENTIAL)
        except Invalid as mistake:
            mistakes.append(mistake)
    if mistakes:
        raise Invalid(" ".join(each.detail for each in mistakes))
    return _zoned(form, changes)


def timing_changes_in(form: Form, *, new: bool) -> Fields:
    changes: Fields = {}
    for name in ("timing", *_LIMITS):
        changes |= _if_changed(form, name, _READERS[name](form), new and name in _ESSENTIAL)
    return _zoned(form, changes)


def composed(form: Form) -> str:
    """The guided answers as plain text."""
    said = {name: form[f"guided_{name}"].strip() for name in GUIDED}
    lines = [t(f"editor.line.{name}", text=said[name]) for name in GUIDED[:4] if said[name]]
    if said["if"] and said["then"]:
        lines.append(t("editor.line.if_then", case=said["if"].rstrip(",."), text=said["then"]))
    else:
        lines += [
            t(f"editor.line.{name}", text=said[name]) for name in ("if", "then") if said[name]
        ]
    lines += [t("editor.line.never", text=said["never"])] * bool(said["never"])
    return "\n".join(lines)


def _hours_values(hours: ActiveHours | None) -> Fields:
    if not hours:
        return {}
    times = {"active_from": hours.start, "active_to": hours.end}
    times = {name: time for name, time in times.items() if time not in ("00:00", "24:00")}
    days = hours.weekdays if len(hours.weekdays) < len(WEEKDAYS) else ()
    return times | {"active_days": days, "active_zone": hours.timezone}


def _tools_values(permissions: Permissions) -> Fields:
    if isinstance(permissions, str):
        return {"permissions": permissions}
    own = permissions if isinstance(permissions, Custom) else Custom(allow=permissions)
    return {"permissions": "custom", "allow": "\n".join(own.allow), "ask": "\n".join(own.ask)}


def _zoned(form: Form, changes: Fields) -> Fields:
    """A local time is read in the zone that the form shows, even if the routine names none."""
    local = any(changes.get(name) for name in (*_TIMES, "except_dates"))
    timed = local and form["style"] not in ("window", "event")
    return {"timezone": form.text("timezone")} | changes if timed else changes


def _if_changed(form: Form, name: str, fields: Fields, always: bool) -> Fields:
    return fields if always or _print(name, fields) not in form["was"].split() else {}


def _remembering(form: Form) -> Form:
    prints = []
    for name, read in _READERS.items():
        with suppress(Invalid):
            prints.append(_print(name, read(form)))
    form["was"] = " ".join(prints)
    return form


def _print(name: str, fields: Fields) -> str:
    return digest(json.dumps([name, fields]))[:12]


def _instruction(form: Form) -> Fields:
    text = composed(form) if form["writing"] == "guided" else form["instruction"].strip()
    return {"instruction": text} if form["source"] != "heartbeat" else {}


def _budget(form: Form) -> Fields:
    limits = {"runs": form.whole("budget_runs"), "usd": form.amount("budget_usd")}
    return {"budget": limits if set(limits.values()) != {None} else None}


def _auto_pause(form: Form) -> Fields:
    count = form.whole("auto_pause_after")
    return {"auto_pause_after": RoutineOptions().auto_pause_after if count is None else count}


def _hours(form: Form, _: str) -> object:
    """No day ticked is every day."""
    given = {"from": form.text("active_from"), "to": form.text("active_to")}
    hours: Fields = {name: text for name, text in given.items() if text}
    if days := form.all("active_days"):
        hours["weekdays"] = days
    zone = form.text("active_zone") or form.text("timezone")
    return hours | {"timezone": zone} if hours else None


def _dates(form: Form, name: str) -> list[str]:
    try:
        return [str(date.fromisoformat(each)) for text in form.items(name) for each in text.split()]
    except ValueError:
        raise Invalid(f"{name}: {t('editor.not_dates')}", field=name) from None


def _permissions(form: Form, name: str) -> object:
    if form[name] != "custom":
        return form[name] or "default"
    return {"allow": form.items("allow"), "ask": form.items("ask")}


def _posting(form: Form) -> Fields:
    """`chat` is empty, "new" or a chat's id."""
    if form["chat"] == "new":
        return {"post": "new", "chat_id": None, "chat_name": form.text("chat_name")}
    chat_id = form.text("chat")
    return {"post": chat_id and "same", "chat_id": chat_id, "chat_name": None}


def _one(name: str, read: Callable[[Form, str], object]) -> Callable[[Form], Fields]:
    return lambda form: {name: read(form, name)}


_ESSENTIAL = ("description", "instruction", "timing")
_LIMITS: dict[str, Callable[[Form, str], object]] = {
    "starts_at": Form.text,
    "ends_at": Form.text,
    "max_runs": Form.whole,
    "jitter_seconds": Form.whole,
    "active_hours": _hours,
    "except_dates": _dates,
}
_SIMPLE: dict[str, Callable[[Form, str], object]] = {
    "description": lambda form, name: form[name].strip(),
    "name": Form.text,
    "paused_until": Form.text,
    "model": Form.text,
    "time_limit": Form.whole,
    "announce": Form.choice,
    "show_on_board": Form.choice,
    "quiet_backoff": Form.flag,
    "deliver_to": lambda form, name: sorted(form.all(name)),
    "permissions": _permissions,
    "when_missed": lambda form, name: form[name] or "run",
    **_LIMITS,
}
_READERS: dict[str, Callable[[Form], Fields]] = {
    "timing": timing_of,
    "instruction": _instruction,
    "budget": _budget,
    "post": _posting,
    "auto_pause_after": _auto_pause,
    **{name: _one(name, read) for name, read in _SIMPLE.items()},
}
