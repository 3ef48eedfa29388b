"""Once, to the second."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from shared.rules.errors import Unparseable
from shared.rules.zones import fixed_instant, wall_time, zone


@dataclass(frozen=True)
class At:
    instant: datetime
    timezone: str | None

    @property
    def label(self) -> str:
        tz = zone(self.timezone)
        wall = wall_time(self.instant, tz)
        clock = f"{wall:%H:%M:%S}".removesuffix(":00")
        return f"Once, on {wall.day} {wall:%B %Y} at {clock} ({tz.key})"

    def slots_after(self, after: datetime) -> Iterator[datetime]:
        if self.instant > after:
            yield self.instant


def read_instant(text: str, timezone: str | None, field: str) -> datetime:
    """An ISO 8601 time, local to the zone unless it has an offset, rounded up to the second."""
    try:
        given = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        given = None
    if given is None or not 1970 < given.year < 2400 or len(text.strip()) <= len("2027-03-01"):
        raise Unparseable(
            f"{field}: Give a date and a time before the year 2400, such as 2027-03-01T09:00:00Z.",
            field=field,
        )
    instant = given.astimezone(UTC) if given.tzinfo else fixed_instant(given, zone(timezone))
    return instant + timedelta(microseconds=-instant.microsecond % 1_000_000)
