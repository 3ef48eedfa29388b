"""Instants and spans, in few words."""

from datetime import UTC, datetime, tzinfo


def moment(instant: str | None, zone: tzinfo, *, seconds: bool = False) -> str:
    if not instant:
        return ""
    local = datetime.fromisoformat(instant).astimezone(zone)
    year = f" {local.year}" * (local.year != datetime.now(zone).year)
    return f"{local:%a} {local.day} {local:%b}{year} {clock(instant, zone, seconds=seconds)}"


def clock(instant: str, zone: tzinfo, *, seconds: bool = False) -> str:
    local = datetime.fromisoformat(instant).astimezone(zone)
    return f"{local:%H:%M:%S}" if seconds or local.second else f"{local:%H:%M}"


def from_now(instant: str) -> str:
    ahead = (datetime.fromisoformat(instant) - datetime.now(UTC)).total_seconds()
    words = span(max(1, abs(ahead)), rough=True)
    return f"in {words}" if ahead > 0 else f"{words} ago"


def in_full(instant: str | None, zone: tzinfo) -> str:
    if not instant:
        return ""
    name = datetime.fromisoformat(instant).astimezone(zone).tzname()
    return f"{moment(instant, zone)} {name}, {from_now(instant)}"


def span(seconds: float, *, rough: bool = False) -> str:
    for unit, size, least in (("days", 86_400, 2), ("h", 3600, 1.5), ("min", 60, 1.5)):
        if seconds >= size * least:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s" if rough or seconds >= 10 else f"{seconds:.1f} s"


def took(run: dict[str, str | None]) -> str:
    if not (began := run["started_at"]) or not (ended := run["finished_at"]):
        return ""
    return span((datetime.fromisoformat(ended) - datetime.fromisoformat(began)).total_seconds())
