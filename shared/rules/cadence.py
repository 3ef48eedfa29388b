"""When a routine fires: its one timing, as callers give it and as it is stored."""

from datetime import datetime
from typing import Literal

from shared.rules.errors import Never, Unparseable
from shared.rules.model import Model
from shared.rules.timings.at import At, read_instant
from shared.rules.timings.base import Timing, listed
from shared.rules.timings.cron import read_cron
from shared.rules.timings.event import EventTiming
from shared.rules.timings.window import Window, read_window
from shared.rules.zones import iso, zone_name

TIMING_KEYS = ("cron", "window", "at", "event")


class Cadence(Model):
    cron: str | None = None
    window: Window | None = None
    at: str | None = None
    event: EventTiming | None = None
    timezone: str | None = None
    when_missed: Literal["run", "skip"] = "run"


def timing_key(cadence: Cadence) -> str:
    keys = [key for key in TIMING_KEYS if getattr(cadence, key) is not None]
    if len(keys) != 1:
        found = f"{listed(keys)} are given together" if keys else "There is no timing"
        raise Unparseable(f"{found}. Give exactly one of {listed(list(TIMING_KEYS), 'or')}.")
    return keys[0]


def timing_of(cadence: Cadence) -> Timing:
    if cadence.cron is not None:
        return read_cron(cadence.cron, cadence.timezone)
    if cadence.at is not None:
        return At(datetime.fromisoformat(cadence.at), cadence.timezone)
    timing = cadence.window or cadence.event
    if timing is None:
        raise Unparseable("There is no timing. Edit the routine and give it one.")
    return timing


def label_of(cadence: Cadence) -> str:
    return timing_of(cadence).label


def settle(given: Cadence, *, now: datetime, local_zone: str | None) -> Cadence:
    """Check a caller's cadence and put it in the form that is stored.

    `local_zone` is the zone of times that name none. A bare cron is UTC all the same.
    """
    cadence = Cadence(**given.fields_of(Cadence))
    key = timing_key(cadence)
    if cadence.timezone is not None:
        cadence = cadence.but(timezone=zone_name(cadence.timezone))
    if cadence.window:
        return cadence.but(window=read_window(cadence.window), timezone=None)
    if cadence.cron is not None:
        cadence = cadence.but(cron=" ".join(cadence.cron.split()))
    if cadence.at is not None:
        timezone = cadence.timezone or local_zone
        cadence = cadence.but(at=iso(read_instant(cadence.at, timezone, "at")), timezone=timezone)
    if key != "event" and next(timing_of(cadence).slots_after(now), None) is None:
        raise _never(key)
    return cadence


def amend(current: Cadence, patch: Cadence, *, now: datetime, local_zone: str | None) -> Cadence:
    """The cadence after an edit: a new timing replaces the old one, and the rest stays."""
    changes = patch.given(Cadence)
    if any(changes.get(key) is not None for key in TIMING_KEYS):
        changes = dict.fromkeys(TIMING_KEYS) | changes
    else:
        changes = {name: value for name, value in changes.items() if name not in TIMING_KEYS}
    amended = current.but(**changes)
    return current if amended == current else settle(amended, now=now, local_zone=local_zone)


def _never(key: str) -> Never:
    if key == "at":
        detail = "at: That time has passed. Give one in the future."
        return Never(detail, field="at", reason="past-one-shot", repair="automatic")
    detail = "cron: None of its months has that day. Choose a day that they have."
    return Never(detail, field="cron", reason="impossible-date", repair="automatic")
