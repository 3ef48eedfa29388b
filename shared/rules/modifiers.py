"""What narrows or moves the slots of any recurring timing."""

from bisect import bisect_right
from calendar import day_name
from collections.abc import Iterator
from datetime import date, datetime
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ConfigDict, Field

from shared.rules.english import counted, listed
from shared.rules.errors import Unparseable
from shared.rules.model import Model
from shared.rules.timings.base import DAY, LAST_YEAR
from shared.rules.timings.window import read_clock_time, second_of_day
from shared.rules.timings.wording import date_in_words, duration, spans, wall_in_words
from shared.rules.zones import local_day, unix_time_on, wall_time, zone, zone_name

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
Span = tuple[int, int]
"""From one Unix time up to another."""


def _short_name(given: Any) -> Any:
    """From a name, or the start of one, or cron's number."""
    if type(given) is int and 0 <= given <= 7:
        return WEEKDAYS[(given - 1) % 7]
    text = given.strip().lower() if isinstance(given, str) else ""
    names = (name.lower() for name in day_name if len(text) > 1)
    return next((name[:3] for name in names if name.startswith(text)), given)


def _dates_in_order(dates: tuple[date, ...]) -> tuple[date, ...]:
    if not all(1970 < day.year <= LAST_YEAR for day in dates):
        raise ValueError("Give dates from 1971 to 2399, such as 2027-12-25")
    return tuple(sorted(set(dates)))


class ActiveHours(Model):
    """From `from` up to `to`. Hours that pass midnight belong to the weekday they begin on."""

    model_config = ConfigDict(serialize_by_alias=True)

    timezone: str | None = Field(None, validation_alias=AliasChoices("timezone", "zone"))
    start: str = Field(
        "00:00", validation_alias=AliasChoices("from", "start"), serialization_alias="from"
    )
    end: str = Field("24:00", validation_alias=AliasChoices("to", "end"), serialization_alias="to")
    weekdays: Annotated[
        tuple[Annotated[Weekday, BeforeValidator(_short_name)], ...], Field(max_length=14)
    ] = WEEKDAYS

    @property
    def all_day(self) -> bool:
        return (self.start, self.end) == ("00:00", "24:00")

    @property
    def label(self) -> str:
        days = spans([WEEKDAYS.index(day) for day in self.weekdays], day_name.__getitem__)
        words = [f"between {self.start} and {self.end}"] * (not self.all_day)
        words += [f"on {days}"] * (len(self.weekdays) < 7)
        return f"only {' '.join(words)} ({self.timezone})" if words else ""


class Modifiers(Model):
    starts_at: str | None = None
    ends_at: str | None = None
    max_runs: Annotated[int, Field(strict=True, ge=1, le=10**9)] | None = None
    active_hours: ActiveHours | None = None
    except_dates: Annotated[
        tuple[date, ...],
        Field(max_length=366),
        BeforeValidator(lambda dates: () if dates is None else dates),
        AfterValidator(_dates_in_order),
    ] = ()
    jitter_seconds: Annotated[int, Field(strict=True, ge=0, le=DAY)] | None = None
    paused_until: str | None = None
    skip_through: str | None = None
    """The slots up to and including this instant are skipped."""


def read_active_hours(given: ActiveHours, timezone: str | None) -> ActiveHours:
    end = given.end.strip()
    end = "00:00" if end == "24:00" else read_clock_time(end, "active_hours.to")
    hours = ActiveHours.model_construct(
        timezone=zone_name(given.timezone or timezone or "UTC", "active_hours.timezone"),
        start=read_clock_time(given.start, "active_hours.from"),
        end="24:00" if end == "00:00" else end,
        weekdays=tuple(day for day in WEEKDAYS if day in given.weekdays),
    )
    if hours.start == hours.end or not hours.weekdays:
        raise Unparseable(
            "active_hours: Give a from and a to that differ, and at least one weekday. "
            "Leave out the times to mean all day, or the weekdays to mean every day.",
            field="active_hours",
        )
    return hours


def modifiers_in_words(modifiers: Modifiers, tz: ZoneInfo) -> list[str]:
    """What lasts. A pause and a skipped slot are states, and are left out."""
    words = [modifiers.active_hours.label] if modifiers.active_hours else []
    if dates := modifiers.except_dates:
        named = listed([date_in_words(day) for day in dates[:3]])
        words.append(f"except on {named if len(dates) <= 3 else counted(len(dates), 'date')}")
    if modifiers.jitter_seconds:
        words.append(f"up to {duration(modifiers.jitter_seconds)} later")
    for word, bound in (("from", modifiers.starts_at), ("until", modifiers.ends_at)):
        if bound:
            time = datetime.fromisoformat(bound)
            words.append(f"{word} {wall_in_words(wall_time(time, tz) if time.tzinfo else time)}")
    if modifiers.max_runs:
        words.append(f"for {counted(modifiers.max_runs, 'run')}")
    return list(filter(None, words))


class Openings:
    """The stretches of time that active hours and excepted dates leave open."""

    def __init__(self, modifiers: Modifiers, tz: ZoneInfo) -> None:
        self._hours = hours = modifiers.active_hours
        days = [day.toordinal() for day in modifiers.except_dates]
        self._closes = [unix_time_on(day, 0, tz) for day in days]
        self._reopens = [unix_time_on(day + 1, 0, tz) for day in days]
        if hours:
            self._tz = zone(hours.timezone)
            self._start, end = second_of_day(hours.start), second_of_day(hours.end)
            self._end = end + DAY * (end < self._start)
            self._weekdays = {WEEKDAYS.index(day) for day in hours.weekdays}

    def within(self, since: int, until: int) -> Iterator[Span]:
        for opens, closes in self._active(since, until) if self._hours else [(since, until)]:
            index = bisect_right(self._reopens, opens)
            while index < len(self._closes) and self._closes[index] < closes:
                if opens < self._closes[index]:
                    yield opens, self._closes[index]
                opens, index = self._reopens[index], index + 1
            if opens < closes:
                yield opens, closes

    def _active(self, since: int, until: int) -> list[Span]:
        tz, found = self._tz, list[Span]()
        for day in range(local_day(since, tz) - (self._end > DAY), local_day(until, tz) + 1):
            if (day - 1) % 7 in self._weekdays:
                opens = max(since, unix_time_on(day, self._start, tz))
                closes = min(until, unix_time_on(day, self._end, tz))
                if opens < closes:
                    touches = found and found[-1][1] == opens
                    found.append((found.pop()[0] if touches else opens, closes))
        return found
