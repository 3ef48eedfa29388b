"""When a routine fires: its one timing, as callers give it and as it is stored."""

from contextlib import suppress
from datetime import datetime, time
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from shared.rules.defects import defect_of, unreadable_in
from shared.rules.english import listed
from shared.rules.errors import Invalid, Never, TooFrequent, Unparseable
from shared.rules.modifiers import Modifiers, modifiers_in_words, read_active_hours
from shared.rules.timings.at import At, read_instant, read_wall_time
from shared.rules.timings.base import DAY, Timing
from shared.rules.timings.cron import read_cron
from shared.rules.timings.event import EventTiming
from shared.rules.timings.every import read_every
from shared.rules.timings.rrule import default_start, read_rule
from shared.rules.timings.rrule_parts import MOST_CHARACTERS, split_start
from shared.rules.timings.window import Window, read_window
from shared.rules.zones import iso, zone, zone_name

TIMING_KEYS = ("cron", "window", "at", "every", "rrule", "when", "event")
_NO_MODIFIERS = {name: field.default for name, field in Modifiers.model_fields.items()}
_BOUNDS = {
    "starts_at": time.min,
    "ends_at": time(23, 59, 59),
    "paused_until": time.min,
    "skip_through": time(23, 59, 59),
    "anchor": time.min,
}
"""The fields that hold a time, and the time of day that a bare date means in each."""


def _not_words(given: object) -> object:
    if isinstance(given, str):
        raise ValueError("Give a number of seconds, such as 900, or put the words in when")
    return given


class Cadence(Modifiers):
    cron: str | None = None
    window: Window | None = None
    at: str | None = None
    every: Annotated[int, Field(strict=True, le=3660 * DAY), BeforeValidator(_not_words)] | None = (
        None
    )
    rrule: str | None = None
    when: str | None = None
    event: EventTiming | None = None
    timezone: str | None = None
    anchor: str | None = None
    """What `every` or `rrule` counts from when there is no `starts_at`. It is set at save."""
    when_missed: Literal["run", "skip"] = "run"

    @property
    def key(self) -> str:
        keys = [key for key in TIMING_KEYS if getattr(self, key) is not None]
        if len(keys) != 1:
            found = f"{listed(keys)} are given together" if keys else "There is no timing"
            raise Unparseable(f"{found}. Give exactly one of {listed(list(TIMING_KEYS), 'or')}.")
        return keys[0]

    @property
    def recurring(self) -> bool:
        return self.at is None and self.event is None

    @property
    def dated(self) -> bool:
        return bool(self.starts_at or self.ends_at or self.except_dates)

    @property
    def zone_name(self) -> str | None:
        return self.window.timezone if self.window else self.timezone

    @property
    def timing(self) -> Timing:
        """Refuses one that cannot be read, or that names a zone which no longer exists."""
        zone(self.zone_name)
        zone(self.active_hours and self.active_hours.timezone)
        if self.cron is not None:
            return read_cron(self.cron, self.timezone)
        if self.at is not None:
            return At(datetime.fromisoformat(self.at), self.timezone)
        origin = datetime.fromisoformat(self.starts_at or self.anchor or "2000-01-01")
        if self.every is not None:
            return read_every(self.every, origin)
        if self.rrule is not None:
            return read_rule(self.rrule, origin, self.timezone)
        if timing := self.window or self.event:
            return timing
        raise Unparseable("It has no timing that can be read. Edit the routine and give it one.")

    def same_timing(self, other: "Cadence") -> bool:
        return all(getattr(self, key) == getattr(other, key) for key in (*TIMING_KEYS, "timezone"))

    def same_slots(self, other: "Cadence") -> bool:
        """But for their modifiers. An interval and a rule count their slots from `starts_at`."""
        rephased = bool(self.every or self.rrule) and self.starts_at != other.starts_at
        return self.same_timing(other) and not rephased


def timing_key(cadence: Cadence) -> str:
    return cadence.key


def label_of(cadence: Cadence) -> str:
    if unreadable_in(cadence):
        text = cadence.cron or cadence.rrule or cadence.when
        return f"Cannot be read: {text[:200]}" if text else "Cannot be read"
    tz = zone(cadence.zone_name)
    label = ", ".join([cadence.timing.label, *modifiers_in_words(cadence, tz)])
    return f"{label} ({tz.key})" if cadence.every and cadence.dated else label


def settle(
    given: Cadence, *, now: datetime, local_zone: str | None, allow_never: bool = False
) -> Cadence:
    """Check a caller's cadence and put it in the form that is stored.

    `local_zone` is the zone of times that name none. A bare cron is UTC all the same.
    """
    blank = Cadence()
    cadence = _stored_form(Cadence(**given.fields_of(Cadence)), blank, now, local_zone, allow_never)
    return cadence if _excused(cadence, allow_never) else _checked(cadence, given, blank, now, 0)


def amend(
    current: Cadence,
    patch: Cadence,
    *,
    now: datetime,
    local_zone: str | None,
    allow_never: bool = False,
    runs: int = 0,
) -> Cadence:
    """The cadence after an edit: a new timing replaces the old one, and the rest stays.

    The same timing, said again in any words, keeps its phase.
    """
    changes = patch.given(Cadence)
    retimed = any(changes.get(key) is not None for key in TIMING_KEYS)
    if retimed:
        changes = dict.fromkeys([*TIMING_KEYS, "anchor"]) | changes
    else:
        changes = {name: value for name, value in changes.items() if name not in TIMING_KEYS}
        if current.window and changes.get("timezone"):
            changes["window"] = current.window.but(timezone=changes["timezone"])
    if current.but(**changes) == current:
        return current
    given = Cadence(**current.fields_of(Cadence) | changes)
    cadence = _stored_form(given, current, now, local_zone, allow_never, named=set(changes))
    if not cadence.same_timing(current):
        if cadence.skip_through == current.skip_through:
            cadence = cadence.but(skip_through=None)
    elif cadence.anchor and current.anchor and not changes.get("anchor"):
        cadence = cadence.but(anchor=current.anchor)
    if cadence == current or _excused(cadence, allow_never):
        return cadence
    return _checked(cadence, given, current, now, runs)


def _stored_form(
    given: Cadence,
    current: Cadence,
    now: datetime,
    local_zone: str | None,
    allow_never: bool,
    named: set[str] | None = None,
) -> Cadence:
    """`named` is the fields that an edit set. The others came from `current`."""
    cadence, key = given, given.key
    if cadence.timezone is not None:
        cadence = cadence.but(timezone=zone_name(cadence.timezone))
    elif current.window and key != "cron":
        local_zone = current.window.timezone
    with suppress(*[Unparseable] * allow_never):
        if key == "when":
            cadence = _compiled(cadence, current, now, local_zone)
        if cadence.rrule is not None:
            cadence = _with_rule(cadence, now, local_zone)
    if not cadence.recurring:
        cadence = _unmodified(cadence, named)
    if cadence.window:
        cadence = cadence.but(window=read_window(cadence.window), timezone=None)
    elif cadence.cron is not None:
        cadence = cadence.but(cron=" ".join(cadence.cron.split()))
    elif cadence.at is not None or cadence.rrule is not None or cadence.dated:
        cadence = cadence.but(timezone=cadence.timezone or local_zone)
    if cadence.at is not None:
        cadence = cadence.but(at=iso(read_instant(cadence.at, cadence.timezone, "at")))
    return _with_modifiers(cadence, now, cadence.zone_name or local_zone)


def _compiled(cadence: Cadence, current: Cadence, now: datetime, local_zone: str | None) -> Cadence:
    # The grammar is loaded only by what saves words, and so never by the ticker.
    from shared.rules.timings.when import compile_words, first_day

    hours = current.active_hours
    if current.window and hours and hours.all_day and hours is cadence.active_hours:
        # Words name a window's weekdays this way, so new words replace them.
        cadence = cadence.but(active_hours=None)
    fields = compile_words(
        cadence.when or "",
        now=now,
        timezone=cadence.timezone,
        local_zone=local_zone,
        has_start=bool(cadence.starts_at),
    )
    if "active_hours" in fields and cadence.active_hours not in (None, current.active_hours):
        detail = "when: These words set active hours, and so does active_hours. Keep one of them."
        raise Invalid(detail, field="when")
    if "anchor" in fields and cadence.starts_at:
        # A rule counts its weeks or months from its start, and the first must not be an empty one.
        start = read_wall_time(cadence.starts_at, fields["timezone"], "starts_at")
        first = first_day(fields["rrule"], start, fields["timezone"])
        fields["starts_at"] = max(start, first).isoformat()
    return cadence.but(when=None, **fields)


def _with_rule(cadence: Cadence, now: datetime, local_zone: str | None) -> Cadence:
    rule, start, timezone = split_start(cadence.rrule or "")
    timezone = zone_name(timezone, "rrule") if timezone else cadence.timezone or local_zone
    cadence = cadence.but(rrule=rule, starts_at=start or cadence.starts_at, timezone=timezone)
    if cadence.starts_at or cadence.anchor:
        return cadence
    return cadence.but(anchor=default_start(rule, now, timezone).isoformat())


def _unmodified(cadence: Cadence, named: set[str] | None) -> Cadence:
    for name in _NO_MODIFIERS:
        if getattr(cadence, name) and (named is None or name in named):
            raise Invalid(
                f"{name}: This is for recurring timings, and not for {cadence.key}. Remove it.",
                field=name,
            )
    return cadence.but(**_NO_MODIFIERS)


def _with_modifiers(cadence: Cadence, now: datetime, timezone: str | None) -> Cadence:
    counts = (cadence.every is not None or cadence.rrule is not None) and not cadence.starts_at
    anchor = cadence.anchor or (iso(now.replace(microsecond=0)) if cadence.every else None)
    cadence = cadence.but(anchor=anchor if counts else None)
    changes: dict[str, Any] = {"jitter_seconds": cadence.jitter_seconds or None}
    for name, on_a_date in _BOUNDS.items():
        if (text := getattr(cadence, name)) is None:
            continue
        if cadence.rrule is not None and name in ("starts_at", "anchor"):
            # A rule takes its time of day from this, which must stay put on the wall clock.
            changes[name] = read_wall_time(text, timezone, name).isoformat()
        else:
            changes[name] = iso(read_instant(text, timezone, name, on_a_date=on_a_date))
    if cadence.active_hours:
        changes["active_hours"] = read_active_hours(cadence.active_hours, timezone)
    return cadence.but(**changes)


def _excused(cadence: Cadence, allow_never: bool) -> bool:
    """Refuses a timing that cannot be read, unless it is to be stored flagged."""
    text = cadence.cron or cadence.rrule or cadence.when or ""
    try:
        _ = cadence.timing
    except Invalid as refusal:
        if not allow_never or isinstance(refusal, TooFrequent) or len(text) > MOST_CHARACTERS:
            raise
    return allow_never


def _checked(
    cadence: Cadence, given: Cadence, current: Cadence, now: datetime, runs: int
) -> Cadence:
    until = cadence.paused_until
    if until and until != current.paused_until and datetime.fromisoformat(until) <= now:
        detail = "paused_until: That time has passed. Give one in the future, or null."
        raise Invalid(detail, field="paused_until")
    if defect := defect_of(cadence, now=now, runs=runs):
        field, _, problem = defect.detail.partition(": ")
        field = given.key if field == cadence.key else field
        raise Never(f"{field}: {problem}", field=field, reason=defect.reason, repair=defect.repair)
    return cadence
