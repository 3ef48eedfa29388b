"""A guild's days, and the stretch of them that a caller asks about."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property

from shared.rules.errors import Invalid
from shared.rules.zones import fixed_instant, wall_time, zone

DAY = timedelta(days=1)
MOST_DAYS = 92
_FIRST_YEAR = 2000
_YEARS_AHEAD = 10


@dataclass(frozen=True)
class Days:
    """An instant belongs to its date in the zone that the guild had then, as its counts do."""

    timezone: str | None
    former: Sequence[tuple[datetime, str | None]] = ()
    """Until when each earlier zone held, oldest first."""

    def day_of(self, instant: datetime) -> date:
        held = next((name for until, name in self.former if instant < until), self.timezone)
        return wall_time(instant, zone(held)).date()

    def turns(self, first: date, last: date) -> list[datetime]:
        """Each instant at which the day may change, from well before `first` to after `last`."""
        names = {self.timezone, *(name for _, name in self.former)}
        dates = [first + n * DAY for n in range(-2, (last - first).days + 4)]
        midnights = {midnight(day, name) for day in dates for name in names}
        return sorted(midnights.union(until for until, _ in self.former))


@dataclass(frozen=True)
class Period:
    """From `start` up to `end`, and the whole days that this touches."""

    days: Days
    start: datetime
    end: datetime

    @cached_property
    def dates(self) -> list[date]:
        turns = self.days.turns(self.days.day_of(self.start), self.days.day_of(self.end))
        within = (turn for turn in turns if self.start < turn < self.end)
        return sorted({self.days.day_of(instant) for instant in (self.start, *within)})

    @cached_property
    def edges(self) -> list[datetime]:
        """Cut the whole days into pieces, each within one day and either asked for or not."""
        turns = sorted({*self.days.turns(self.dates[0], self.dates[-1]), self.start, self.end})
        inside = [n for n, turn in enumerate(turns) if self.days.day_of(turn) in self.dates]
        return turns[inside[0] : inside[-1] + 2]

    @cached_property
    def piece_days(self) -> list[date]:
        return [self.days.day_of(edge) for edge in self.edges[:-1]]

    def piece_of(self, instant: datetime) -> int:
        return bisect_right(self.edges, instant) - 1


def midnight(day: date, timezone: str | None) -> datetime:
    return fixed_instant(datetime.combine(day, time()), zone(timezone))


def read_period(
    days: Days, start: str | None, end: str | None, *, now: datetime, usual: int
) -> Period:
    """Each end is a date, which is included whole, or an instant.

    With an end left out it lasts `usual` days: from today if that is positive, else up to today.
    """
    since = _bound(days, start, "from", now) if start else None
    until = _bound(days, end, "to", now) if end else None
    if not since and not until:
        first = days.day_of(now) + min(0, usual + 1) * DAY
        since = _start_of(days, first)
    since = since or _start_of(days, days.day_of((until or now) - DAY / 2) - (abs(usual) - 1) * DAY)
    until = until or _start_of(days, days.day_of(since) + abs(usual) * DAY)
    if until <= since:
        raise Invalid("to: This is not after from. Give a later one.", field="to")
    # Clocks that go back, or a change of zone, make some days longer than others.
    spanned = days.day_of(until - timedelta.resolution) - days.day_of(since)
    if until - since > MOST_DAYS * DAY and spanned >= MOST_DAYS * DAY:
        raise Invalid(
            f"to: One request covers up to {MOST_DAYS} days. Ask for fewer at a time.",
            code="range-too-wide",
            field="to",
            latest_to=str(days.day_of(since) + (MOST_DAYS - 1) * DAY),
        )
    return Period(days, since, until)


def _bound(days: Days, text: str, field: str, now: datetime) -> datetime:
    text = text.strip().upper()
    if "T" in text:
        # The plus sign of an offset arrives as a space unless it was escaped.
        text = text.replace(" ", "+")
    try:
        given = datetime.fromisoformat(text)
    except ValueError:
        given = None
    if not given or not _FIRST_YEAR <= given.year <= now.year + _YEARS_AHEAD:
        raise Invalid(
            f"{field}: Give a date or an instant from {_FIRST_YEAR} to {now.year + _YEARS_AHEAD}, "
            "such as 2027-03-01 or 2027-03-01T09:00:00Z.",
            field=field,
        )
    if len(text) <= len("2027-03-01"):
        return _start_of(days, given.date() + (field == "to") * DAY)
    return (
        given.astimezone(now.tzinfo) if given.tzinfo else fixed_instant(given, zone(days.timezone))
    )


def _start_of(days: Days, day: date) -> datetime:
    near = midnight(day, None) - DAY
    return next(turn for turn in days.turns(day, day) if turn > near and days.day_of(turn) >= day)
