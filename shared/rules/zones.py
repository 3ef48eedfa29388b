"""Time zones, and the one place where wall time becomes an instant."""

from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache
from importlib.resources import files
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator

from shared.rules.errors import Unparseable

_EPOCH = date(1970, 1, 1).toordinal()


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in files("tzdata").joinpath("zones").read_text().split()}


def find_zone(given: str) -> str | None:
    """The zone's proper name, from any letter case."""
    return _names().get(given.strip().lower().replace(" ", "_"))


def zones_of_place(place: str) -> list[str]:
    """The zones whose names end in this, such as "new york"."""
    ending = "/" + place.lower().replace(" ", "_")
    return [name for lower, name in _names().items() if lower.endswith(ending)]


def zone_name(given: str, field: str = "timezone") -> str:
    if name := find_zone(given):
        return name
    raise Unparseable(
        f"{field}: There is no zone called {given[:60]!r}. Use an IANA name, such as Europe/Paris.",
        field=field,
    )


@cache
def zone(name: str | None) -> ZoneInfo:
    """Read from the tzdata package, since the host's own files may be out of date."""
    proper = zone_name(name or "UTC")
    with files("tzdata").joinpath("zoneinfo", *proper.split("/")).open("rb") as data:
        return ZoneInfo.from_file(data, key=proper)


def wall_time(instant: datetime, tz: ZoneInfo) -> datetime:
    return instant.astimezone(tz).replace(tzinfo=None, fold=0)


def real_instants(wall: datetime, tz: ZoneInfo) -> list[datetime]:
    """When the clocks show `wall`: never if they skip it, twice if they repeat it."""
    first, second = _readings(wall, tz)
    if first == second:
        return [first]
    return [first, second] if first < second else []


def fixed_instant(wall: datetime, tz: ZoneInfo) -> datetime:
    """The first instant at which the clocks show `wall` or later."""
    late, early = _readings(wall, tz)
    while early < late - timedelta(seconds=1):
        middle = early + timedelta(seconds=(late - early).total_seconds() // 2)
        early, late = (middle, late) if wall_time(middle, tz) < wall else (early, middle)
    return late


def shifted_instant(wall: datetime, tz: ZoneInfo) -> datetime:
    """RFC 5545's reading: a skipped time moves on by the gap, and a repeated one is the first."""
    return _readings(wall, tz)[0]


def local_day(second: int, tz: ZoneInfo) -> int:
    """The ordinal of the date that the clocks show at a Unix time."""
    return datetime.fromtimestamp(second, tz).toordinal()


def wall_on(day: int, second_of_day: int) -> datetime:
    return datetime.fromordinal(day) + timedelta(seconds=second_of_day)


@lru_cache(maxsize=32_768)
def unix_time_on(day: int, second_of_day: int, tz: ZoneInfo) -> int:
    """`fixed_instant` in whole numbers, from the ordinal of a date."""
    wall = wall_on(day, second_of_day)
    offset = tz.utcoffset(wall)
    if offset is not None and offset == tz.utcoffset(wall.replace(fold=1)):
        return (day - _EPOCH) * 86_400 + second_of_day - int(offset.total_seconds())
    return int(fixed_instant(wall, tz).timestamp())


def _readings(wall: datetime, tz: ZoneInfo) -> tuple[datetime, datetime]:
    return (
        wall.replace(tzinfo=tz, fold=0).astimezone(UTC),
        wall.replace(tzinfo=tz, fold=1).astimezone(UTC),
    )


def _proper_zone(given: str) -> str:
    try:
        return zone_name(given)
    except Unparseable as refusal:
        raise ValueError(refusal.detail.partition(": ")[2]) from None


ZoneName = Annotated[str, AfterValidator(_proper_zone)]


def iso(instant: datetime) -> str:
    return instant.astimezone(UTC).isoformat().replace("+00:00", "Z")
