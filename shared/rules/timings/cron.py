"""Five-field cron, as Vixie cron runs it."""

from bisect import bisect_right
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import pairwise
from zoneinfo import ZoneInfo

from shared.rules.errors import TooFrequent
from shared.rules.timings.base import LEAST_GAP
from shared.rules.timings.cron_fields import LAST, CronFields, read_fields
from shared.rules.timings.cron_label import describe
from shared.rules.zones import fixed_instant, real_instants, wall_time, zone

DAY = timedelta(days=1)
# The rarest date, 29 February on one weekday, can be 40 years from the last.
_MONTHS_TO_SEARCH = 41 * 12


@dataclass(frozen=True)
class Cron:
    fields: CronFields
    tz: ZoneInfo

    @property
    def label(self) -> str:
        return f"{describe(self.fields)} ({self.tz.key})"

    def slots_after(self, after: datetime) -> Iterator[datetime]:
        for day in self._days_from(wall_time(after, self.tz).date() - DAY):
            slots = _slots_on(self, day)
            for slot in slots[bisect_right(slots, after) :]:
                if slot > after:
                    yield (after := slot)

    def _days_from(self, first: date) -> Iterator[date]:
        months = first.year * 12 + first.month - 1
        empty = 0
        while empty < _MONTHS_TO_SEARCH and months < 9998 * 12:
            days = _days_in(self.fields, months // 12, months % 12 + 1)
            yield from (day for day in days if day >= first)
            months, empty = months + 1, 0 if days else empty + 1


@lru_cache(maxsize=2048)
def read_cron(expression: str, timezone: str | None) -> Cron:
    fields = read_fields(expression)
    times = [hour * 60 + minute for hour in fields.hours for minute in fields.minutes]
    for earlier, later in pairwise([*times, times[0] + 24 * 60]):
        if timedelta(minutes=later - earlier) < LEAST_GAP:
            clocks = (f"{at // 60 % 24:02}:{at % 60:02}" for at in (earlier, later))
            raise TooFrequent(
                f"cron: {' and '.join(clocks)} are less than 5 minutes apart. "
                "Space every two wake-ups by 5 minutes or more, as '*/5 * * * *' does.",
                field="cron",
            )
    return Cron(fields, zone(timezone))


@lru_cache(maxsize=4096)
def _slots_on(cron: Cron, day: date) -> list[datetime]:
    """One local day's slots. A clock change can crowd two together; the later one is dropped."""
    slots: list[datetime] = []
    for instant in sorted(_instants_on(cron, day)):
        if not slots or instant - slots[-1] >= LEAST_GAP:
            slots.append(instant)
    return slots


def _instants_on(cron: Cron, day: date) -> Iterator[datetime]:
    for hour in cron.fields.hours:
        for minute in cron.fields.minutes:
            wall = datetime.combine(day, time(hour, minute))
            if cron.fields.follows_real_time:
                yield from real_instants(wall, cron.tz)
            else:
                yield fixed_instant(wall, cron.tz)


@lru_cache(maxsize=4096)
def _days_in(fields: CronFields, year: int, month: int) -> list[date]:
    """croniter cannot mix `#`, `L` or `W` with other days, so days are picked here."""
    if month not in fields.months:
        return []
    month_days = [date(year, month, 1 + index) for index in range(monthrange(year, month)[1])]
    dates = {day for day in month_days if day.day in fields.days}
    dates.update(*(_special_day(term, month_days) for term in fields.special_days))
    weekdays = {day for day in month_days if day.isoweekday() % 7 in fields.weekdays}
    for weekday, place in fields.nth_weekdays:
        alike = [day for day in month_days if day.isoweekday() % 7 == weekday]
        weekdays.update(alike[-1:] if place == LAST else alike[place - 1 : place])
    return sorted(dates | weekdays if fields.either_day else dates & weekdays)


def _special_day(term: str, month_days: list[date]) -> list[date]:
    if term == "l":
        return month_days[-1:]
    target = len(month_days) if term == "lw" else int(term[:-1])
    working = sorted(
        (day for day in month_days if day.weekday() < 5), key=lambda day: abs(day.day - target)
    )
    return working[:1] if target <= len(month_days) else []
