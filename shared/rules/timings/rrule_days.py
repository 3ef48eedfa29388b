"""The days and wall times that a recurrence rule names.

dateutil picks the days of one year at a time, and nothing else: left to search by itself, it can
take minutes over a rule that names no day. Intervals, times and BYSETPOS are applied here.
"""

from bisect import bisect_left
from calendar import isleap
from collections import defaultdict
from collections.abc import Iterator
from datetime import MAXYEAR, date, datetime
from functools import cache, lru_cache
from math import gcd

from dateutil import rrule

from shared.rules.timings.base import DAY, HOUR, LAST_YEAR, MINUTE
from shared.rules.timings.days import Day
from shared.rules.timings.rrule_parts import WITHIN_A_DAY, DayFilter, Parts

_LAST_DAY = date(LAST_YEAR, 12, 31).toordinal()
Picks = list[tuple[int, tuple[int, ...]]]
"""Pairs of an index into a period's days, and that day's times."""


class Recurrence:
    """A rule from its start, with no regard to COUNT or UNTIL."""

    def __init__(self, parts: Parts, start: datetime) -> None:
        self.parts, self.start = parts, start
        self.filter = _completed(parts, start)
        self.step = WITHIN_A_DAY.get(parts.frequency, DAY) * parts.interval
        self.daily = parts.frequency in (*WITHIN_A_DAY, "DAILY")
        self.times = _times_in_a_period(parts, start)
        self._picks: dict[int, Picks] = {}
        self._years: dict[int, tuple[int, ...]] = {}
        self.phases = self._phases() if self.daily else {}
        """A day's times, by how far into it the first step falls."""

    def days_from(self, first: int) -> Iterator[Day]:
        start, start_time = self.start.toordinal(), second_of(self.start)
        first = max(first, start)
        for day, times in self._each_day(first) if self.daily else self._each_period(first):
            if day == start:
                times = times[bisect_left(times, start_time) :]
            if times and day >= first:
                yield day, times

    def _each_day(self, first: int) -> Iterator[Day]:
        origin = self.start.toordinal() * DAY + self._origin_in_its_day()
        phases, step = self.phases, self.step
        for year in range(date.fromordinal(first).year, LAST_YEAR + 1) if phases else ():
            base, days = _new_year(year), self._days_of(year)
            ahead = origin - base * DAY
            if step > DAY:
                stepped_on = (second // DAY for second in range(ahead % step, 366 * DAY, step))
                days = tuple(day for day in stepped_on if _holds(days, day))
            for day in days[bisect_left(days, first - base) :]:
                if (phase := (ahead - day * DAY) % step) in phases:
                    yield base + day, phases[phase]

    def _origin_in_its_day(self) -> int:
        unit = WITHIN_A_DAY.get(self.parts.frequency, DAY)
        return second_of(self.start) // unit * unit

    def _phases(self) -> dict[int, tuple[int, ...]]:
        parts, grid = self.parts, gcd(self.step, DAY)
        offsets = [self.times[index] for index in self._chosen(len(self.times))]
        hours = parts.hours if parts.frequency in WITHIN_A_DAY else ()
        minutes = parts.minutes if parts.frequency == "MINUTELY" else ()
        phases: dict[int, list[int]] = defaultdict(list)
        for begins in range(self._origin_in_its_day() % grid, DAY, grid) if offsets else ():
            in_hours = not hours or begins // HOUR in hours
            if in_hours and (not minutes or begins // MINUTE % 60 in minutes):
                phases[begins % self.step] += [begins + offset for offset in offsets]
        return {phase: tuple(times) for phase, times in phases.items()}

    def _each_period(self, first: int) -> Iterator[Day]:
        for begins, ends in self._periods_from(first):
            year = date.fromordinal(begins).year
            days = self._days_between(year, begins, ends)
            if ends > _new_year(year + 1):
                days += self._days_between(year + 1, begins, ends)
            for index, times in self.picks_from(len(days)):
                yield days[index], times

    def _periods_from(self, first: int) -> Iterator[tuple[int, int]]:
        """The first day of each week, month or year that counts, and the day after its last."""
        interval, start, there = self.parts.interval, self.start, date.fromordinal(first)
        if self.parts.frequency == "WEEKLY":
            origin = start.toordinal() - (start.weekday() - self.filter.week_start) % 7
            for day in range(first - (first - origin) % (7 * interval), _LAST_DAY, 7 * interval):
                yield day, day + 7
            return
        length = 12 if self.parts.frequency == "YEARLY" else 1
        origin = (start.year * 12 + start.month - 1) // length * length
        month, step = there.year * 12 + there.month - 1, length * interval
        for begins in range(month - (month - origin) % step, (LAST_YEAR + 1) * 12, step):
            yield _new_month(begins), _new_month(begins + length)

    def _days_between(self, year: int, begins: int, ends: int) -> list[int]:
        base, days = _new_year(year), self._days_of(year)
        within = days[bisect_left(days, begins - base) : bisect_left(days, ends - base)]
        return [base + day for day in within]

    def _days_of(self, year: int) -> tuple[int, ...]:
        like = _year_like(year, bool(self.filter.weeks))
        if like not in self._years:
            self._years[like] = _days_of_year(self.filter, like)
        return self._years[like]

    def picks_from(self, days: int) -> Picks:
        if not self.parts.positions:
            return [(index, self.times) for index in range(days)]
        if days not in self._picks:
            picks = defaultdict(list)
            for index in self._chosen(days * len(self.times)):
                picks[index // len(self.times)].append(self.times[index % len(self.times)])
            self._picks[days] = [(index, tuple(times)) for index, times in picks.items()]
        return self._picks[days]

    def _chosen(self, size: int) -> list[int]:
        """The indexes that BYSETPOS keeps of a period's candidates."""
        places = self.parts.positions or range(1, size + 1)
        return sorted({(place - (place > 0)) % size for place in places if abs(place) <= size})


def _completed(parts: Parts, start: datetime) -> DayFilter:
    """What a rule leaves out, it takes from its start."""
    days, frequency = parts.days, parts.frequency
    if frequency == "MONTHLY" and days.nth_weekdays:
        # In a yearly rule, which is what dateutil is given, this makes places count by month.
        return days._replace(months=days.months or tuple(range(1, 13)))
    if days.month_days or days.year_days or days.weekdays or days.nth_weekdays:
        return days
    if frequency == "WEEKLY" or days.weeks:
        return days._replace(weekdays=(start.weekday(),))
    if frequency == "YEARLY":
        return days._replace(months=days.months or (start.month,), month_days=(start.day,))
    return days._replace(month_days=(start.day,)) if frequency == "MONTHLY" else days


def _times_in_a_period(parts: Parts, start: datetime) -> tuple[int, ...]:
    """Offsets from the start of a minute or an hour, or from that of each day."""
    hours = (0,) if parts.frequency in WITHIN_A_DAY else parts.hours or (start.hour,)
    minutes = (0,) if parts.frequency == "MINUTELY" else parts.minutes or (start.minute,)
    second = max(parts.seconds, default=start.second)
    return tuple(hour * HOUR + minute * MINUTE + second for hour in hours for minute in minutes)


@lru_cache(maxsize=4096)
def _days_of_year(days: DayFilter, year: int) -> tuple[int, ...]:
    """Counted from 1 January, which is 0."""
    # dateutil wants a day to match a plain and a numbered weekday at once, so each is asked apart.
    plain = [rrule.weekday(day) for day in days.weekdays]
    numbered = [rrule.weekday(day, place) for day, place in days.nth_weekdays]
    found: set[int] = set()
    for weekdays in list(filter(None, [plain, numbered])) or [list(rrule.weekdays)]:
        one_year = rrule.rrule(
            rrule.YEARLY,
            dtstart=datetime.fromordinal(_new_year(year)),
            interval=MAXYEAR,
            wkst=days.week_start,
            bymonth=days.months or None,
            bymonthday=days.month_days or None,
            byyearday=days.year_days or None,
            byweekno=days.weeks or None,
            byweekday=weekdays,
        )
        found.update([day.toordinal() - _new_year(year) for day in one_year])
    return tuple(sorted(found))


@cache
def _year_like(year: int, by_week: bool) -> int:
    """The first year from 2000 that has the same calendar."""
    shape = _shape(year, by_week)
    return next(like for like in range(2000, 2028) if _shape(like, by_week) == shape)


@cache
def _shape(year: int, by_week: bool) -> tuple[int, bool, bool]:
    """Week numbers hang on the length of the year before, too."""
    return _new_year(year) % 7, isleap(year), by_week and isleap(year - 1)


def _holds(days: tuple[int, ...], day: int) -> bool:
    index = bisect_left(days, day)
    return index < len(days) and days[index] == day


@cache
def _new_year(year: int) -> int:
    return date(year, 1, 1).toordinal()


def _new_month(months: int) -> int:
    return date(months // 12, months % 12 + 1, 1).toordinal()


def second_of(wall: datetime) -> int:
    return wall.hour * HOUR + wall.minute * MINUTE + wall.second
