"""Reading what `aws scheduler get-schedule` prints."""

import re
from datetime import UTC, datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_pascal

from infra.cli.text import one_line
from infra.moving.drafts import Draft, Left
from shared.rules.cadence import Cadence, settle
from shared.rules.errors import Invalid, from_validation
from shared.rules.zones import fixed_instant, iso, zone, zone_name

_EXPRESSION = re.compile(r"(cron|rate|at)\s*\((.*)\)", re.IGNORECASE)
_RATE = re.compile(r"(\d{1,9})\s*(minute|hour|day)s?", re.IGNORECASE)
_SECONDS = {"minute": 60, "hour": 3600, "day": 86_400}
_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_WEEKDAY = rf"[1-7]|{'|'.join(_WEEKDAYS)}"


class _Printed(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, str_strip_whitespace=True)


class _Target(_Printed):
    input: str | None = None


class _Window(_Printed):
    mode: str = "OFF"
    maximum_window_in_minutes: int | None = None


class _Schedule(_Printed):
    name: str
    group_name: str | None = None
    description: str | None = None
    schedule_expression: str
    schedule_expression_timezone: str | None = None
    state: str | None = None
    start_date: AwareDatetime | None = None
    end_date: AwareDatetime | None = None
    creation_date: AwareDatetime | None = None
    flexible_time_window: _Window | None = None
    target: _Target | None = None


def read_schedule(printed: object, number: int, now: datetime) -> Draft | Left:
    place = f"schedule {number}"
    name = one_line(str(printed.get("Name", "")), 60) if isinstance(printed, dict) else ""
    try:
        schedule = _Schedule.model_validate(printed)
        fields = _timing(schedule)
        settle(Cadence.parse(fields), now=now, local_zone=None, allow_never=True).timing  # noqa: B018
    except ValidationError as error:
        cure = "Import what `aws scheduler get-schedule` prints."
        return Left(place, name, f"{from_validation(error.errors()).detail} {cure}")
    except Invalid as refusal:
        return Left(place, name, refusal.detail)
    told = schedule.target and schedule.target.input
    about = one_line(schedule.description) or schedule.name
    fields |= {
        "name": schedule.name,
        "description": about,
        "instruction": told if told and told != "{}" else schedule.description or schedule.name,
        "paused": (schedule.state or "ENABLED").upper() != "ENABLED",
    }
    return Draft(place, f"{schedule.group_name or 'default'}/{schedule.name}", fields)


def _timing(schedule: _Schedule) -> dict[str, Any]:
    if not (expression := _EXPRESSION.fullmatch(schedule.schedule_expression)):
        raise Invalid("ScheduleExpression: Give cron(…), rate(…) or at(…).")
    kind, inner = expression[1].lower(), expression[2].strip()
    timezone = schedule.schedule_expression_timezone or "UTC"
    timezone = zone_name(timezone, "ScheduleExpressionTimezone")
    if kind == "at":
        return {"at": inner, "timezone": timezone}
    start, end = schedule.start_date, schedule.end_date
    if kind == "rate":
        fields = _rate(inner, None if start else schedule.creation_date)
    else:
        fields, years = _cron(inner)
        if years:
            first, last = (
                fixed_instant(datetime.fromisoformat(wall), zone(timezone))
                for wall in (f"{years[0]}-01-01", f"{years[1]}-12-31T23:59:59")
            )
            start, end = max(start or first, first), min(end or last, last)
    return fields | {
        "timezone": timezone,
        "starts_at": _to_the_second(start),
        "ends_at": _to_the_second(end),
        "jitter_seconds": _jitter(schedule.flexible_time_window or _Window()),
    }


def _jitter(window: _Window) -> int | None:
    if window.mode.upper() == "OFF":
        return None
    if window.mode.upper() != "FLEXIBLE" or not window.maximum_window_in_minutes:
        raise Invalid("FlexibleTimeWindow: Give OFF, or FLEXIBLE with MaximumWindowInMinutes.")
    return window.maximum_window_in_minutes * 60


def _rate(inner: str, since: datetime | None) -> dict[str, Any]:
    if not (rate := _RATE.fullmatch(inner)):
        raise Invalid("ScheduleExpression: Give a rate in minutes, hours or days: rate(2 hours).")
    return {"every": int(rate[1]) * _SECONDS[rate[2].lower()], "anchor": _to_the_second(since)}


def _cron(inner: str) -> tuple[dict[str, Any], tuple[str, str] | None]:
    """The five-field expression, and the first and last year if it names any."""
    if len(parts := inner.upper().split()) != 6:
        raise Invalid("ScheduleExpression: AWS's cron has six fields, the last for the year.")
    minute, hour, day, month, weekday, year = parts
    if day not in "*?" and weekday not in "*?":
        raise Invalid("ScheduleExpression: AWS takes a day or a weekday. Make one of them ?.")
    weekday = "*" if weekday in "*?" else ",".join(map(_weekdays, weekday.split(",")))
    fields = {"cron": f"{minute} {hour} {day.replace('?', '*')} {month} {weekday}"}
    if year in "*?":
        return fields, None
    if not (years := re.fullmatch(r"(19[7-9]\d|2[01]\d\d)(?:-(19[7-9]\d|2[01]\d\d))?", year)):
        raise Invalid("ScheduleExpression: Give one year, a range of years or *.")
    return fields, (years[1], years[2] or years[1])


def _weekdays(term: str) -> str:
    """AWS counts from 1 for Sunday, and cron from 0."""
    if term == "L":
        return "6"
    if placed := re.fullmatch(rf"({_WEEKDAY})(L|#[1-5])", term):
        return f"{_from_zero(placed[1])}{placed[2]}"
    if not (span := re.fullmatch(rf"(\*|{_WEEKDAY})(?:-({_WEEKDAY}))?(?:/([1-7]))?", term)):
        detail = f"{term[:20]!r} is no weekday of AWS's. Use 1 to 7, or SUN to SAT."
        raise Invalid(f"ScheduleExpression: {detail}")
    first = 0 if span[1] == "*" else _from_zero(span[1])
    last = _from_zero(span[2]) if span[2] else 6 if span[3] or span[1] == "*" else first
    if first < last and not span[3]:
        return f"{first}-{last}"
    days = range(first, last + 7 * (last < first) + 1, int(span[3] or 1))
    return ",".join(str(day % 7) for day in days)


def _from_zero(day: str) -> int:
    return int(day) - 1 if day.isdigit() else _WEEKDAYS.index(day)


def _to_the_second(instant: datetime | None) -> str | None:
    return iso(instant.astimezone(UTC).replace(microsecond=0)) if instant else None
