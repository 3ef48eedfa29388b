"""What a timing means, worked out on this machine by the server's own rules."""

from collections.abc import Iterator
from datetime import datetime
from random import Random
from typing import Any, NamedTuple

from shared.rules.cadence import Cadence, label_of, settle
from shared.rules.errors import Invalid, Refusal
from shared.rules.pace import fires_a_day, warnings_for
from shared.rules.planning import rehearse
from shared.rules.timings.at import read_instant
from shared.rules.zones import iso, zone_name


class Preview(NamedTuple):
    facts: dict[str, Any]
    zone_name: str | None
    slots: Iterator[str]


def preview(words: str, timezone: str | None, after: str | None, now: datetime) -> Preview:
    timezone = timezone and zone_name(timezone, "--timezone")
    now = read_instant(after, timezone, "--after") if after else now
    cadence = settle(Cadence.parse({"when": words, "timezone": timezone}), now=now, local_zone=None)
    facts = {
        "label": label_of(cadence),
        "exact": not cadence.window,
        "fires_a_day": fires_a_day(cadence),
        "warnings": warnings_for(cadence),
        "timing": cadence.model_dump(mode="json", exclude_defaults=True),
    }
    return Preview(facts, cadence.zone_name, map(iso, rehearse(cadence, now=now, rng=Random())))


def instant_of(words: str, timezone: str, option: str, now: datetime) -> str:
    """The one moment that words such as "tomorrow 9am" name."""
    try:
        at = preview(words, timezone, None, now).facts["timing"].get("at")
    except Refusal:
        at = None
    if not at:
        examples = "'2027-03-01 09:00', 'tomorrow 9am' or 'in 2 hours'"
        raise Invalid(f"{option}: Give one moment that is still to come, such as {examples}.")
    return str(at)
