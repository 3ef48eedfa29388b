"""Five-field cron, as Vixie cron runs it."""

from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo

from shared.rules.timings.base import DAY, LAST_YEAR, Batch, Timing
from shared.rules.timings.cron_fields import LAST, CronFields, read_fields
from shared.rules.timings.cron_label import describe
from shared.rules.timings.days import Day, batches_of, check_spacing, first_day_for, shortest_month
from shared.rules.zones import fixed_instant, real_instants, zone

# The rarest date, 29 February on one weekday, can be 40 years from the last.
_MONTHS_TO_SEARCH = 41 * 12


@dataclass(frozen=True)
class Cron(Timing):
    expression: str
    fields: CronFields
    times: tuple[int, ...]
    tz: ZoneInfo

    @cached_property
    def label(self) -> str:
        return f"{describe(self.fields, self.times)} ({self.tz.key})"

    def batches(self, since: int) -> Iterator[Batch]:
        reading = real_instants if self.fields.follows_real_time else _once
        return batches_of(self._days_from(first_day_for(since, self.tz)), self.tz, reading)

    def clamped(self) -> str:
        """The expression with each date brought within the shortest of its months."""
        most, parts = shortest_month(self.fields.months), self.expression.split()
        if len(parts) == 5 and not parts[2].startswith("*"):
            days = [str(min(day, most)) for day in self.fields.days]
            days += [
                f"{min(int(day[:-1]), most)}W" if day[0].isdigit() else day.upper()
                for day in self.fields.special_days
            ]
            parts[2] = ",".join(dict.fromkeys(days))
        return " ".join(parts)

    def _days_from(self, first: int) -> Iterator[Day]:
        start = date.fromordinal(first)
        months, empty = start.year * 12 + start.month - 1, 0
        while empty < _MONTHS_TO_SEARCH and months // 12 <= LAST_YEAR:
            year, month = months // 12, months % 12 + 1
            days = _days_in(self.fields, year, month) if month in self.fields.months else []
            yield from ((day, self.times) for day in days if day >= first)
            months, empty = months + 1, 0 if days else empty + 1


@lru_cache(maxsize=2048)
def read_cron(expression: str, timezone: str | None) -> Cron:
    fields = read_fields(expression)
    times = tuple(hour * 3600 + minute * 60 for hour in fields.hours for minute in fields.minutes)
    check_spacing([*times, times[0] + DAY], "cron", "*/5 * * * *")
    return Cron(expression, fields, times, zone(timezone))


def _once(wall: datetime, tz: ZoneInfo) -> list[datetime]:
    return [fixed_instant(wall, tz)]


@lru_cache(maxsize=4096)
def _days_in(fields: CronFields, year: int, month: int) -> list[int]:
    """croniter cannot mix `#`, `L` or `W` with other days, so days are picked here."""
    month_days = [date(year, month, 1 + index) for index in range(monthrange(year, month)[1])]
    dates = {day for day in month_days if day.day in fields.days}
    dates.update(*(_special_day(term, month_days) for term in fields.special_days))
    weekdays = {day for day in month_days if day.isoweekday() % 7 in fields.weekdays}
    for weekday, place in fields.nth_weekdays:
        alike = [day for day in month_days if day.isoweekday() % 7 == weekday]
        weekdays.update(alike[-1:] if place == LAST else alike[place - 1 : place])
    return sorted(map(date.toordinal, dates | weekdays if fields.either_day else dates & weekdays))


def _special_day(term: str, month_days: list[date]) -> list[date]:
    if term == "l":
        return month_days[-1:]
    target = len(month_days) if term == "lw" else int(term[:-1])
    working = sorted(
        (day for day in month_days if day.weekday() < 5), key=lambda day: abs(day.day - target)
    )
    return working[:1] if target <= len(month_days) else []
