"""Once, to the second."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from shared.rules.errors import Unparseable
from shared.rules.timings.base import LAST_YEAR, Batch, Timing
from shared.rules.timings.wording import wall_in_words
from shared.rules.zones import fixed_instant, wall_time, zone


@dataclass(frozen=True)
class At(Timing):
    instant: datetime
    timezone: str | None

    @property
    def label(self) -> str:
        tz = zone(self.timezone)
        return f"Once, on {wall_in_words(wall_time(self.instant, tz))} ({tz.key})"

    def batches(self, since: int) -> Iterator[Batch]:
        yield int(self.instant.timestamp()), (0,)


def read_time(text: str, field: str, *, on_a_date: time | None = None) -> datetime:
    """An ISO 8601 time, naive unless it has an offset. A bare date needs `on_a_date`."""
    text = re.sub(r"(?<=-[0-9]{2}[T ])(?=[0-9]:)", "0", " ".join(text[:100].upper().split()))
    given: datetime | None
    try:
        if len(text) > len("2027-03-01"):
            given = datetime.fromisoformat(text)
        else:
            given = (
                None if on_a_date is None else datetime.combine(date.fromisoformat(text), on_a_date)
            )
    except ValueError:
        given = None
    return _in_range(given, field)


def read_instant(
    text: str, timezone: str | None, field: str, *, on_a_date: time | None = None
) -> datetime:
    """An ISO 8601 time, local to the zone unless it has an offset, rounded up to the second."""
    given = read_time(text, field, on_a_date=on_a_date)
    instant = given.astimezone(UTC) if given.tzinfo else fixed_instant(given, zone(timezone))
    return _in_range(instant + timedelta(microseconds=-instant.microsecond % 1_000_000), field)


def read_wall_time(text: str, timezone: str | None, field: str) -> datetime:
    """What the zone's clocks show at an ISO 8601 time, even one that they skip."""
    given = read_time(text, field, on_a_date=time.min).replace(microsecond=0)
    return _in_range(wall_time(given, zone(timezone)) if given.tzinfo else given, field)


def _in_range(given: datetime | None, field: str) -> datetime:
    if given is None or not 1970 < given.year <= LAST_YEAR:
        raise Unparseable(
            f"{field}: Give a date and a time from 1971 to 2399, such as 2027-03-01T09:00:00Z.",
            field=field,
        )
    return given
