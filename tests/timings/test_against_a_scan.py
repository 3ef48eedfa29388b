"""Seeded timings, compared with a scan that tests each minute or day by the letter of the rules."""

from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import groupby, pairwise, product
from random import Random

import pytest

from shared.rules.cadence import Cadence, settle
from shared.rules.errors import TooFrequent
from shared.rules.timetable import timetable
from shared.rules.zones import zone
from tests.support.clock import utc
from tests.support.timings import ODD_CLOCK_CHANGES

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
across_clock_changes = pytest.mark.parametrize(("timezone", "day"), ODD_CLOCK_CHANGES)


def table_of(now, seed="", **fields):
    cadence = settle(Cadence.parse(fields), now=now, local_zone=None, allow_never=True)
    return timetable(cadence, seed)


def some(rng, values, most):
    return sorted(rng.sample(list(values), rng.randint(1, most)))


def joined(values):
    return ",".join(map(str, values))


def spaced(slots):
    kept = []
    for slot in sorted(slots):
        if not kept or slot - kept[-1] >= 5 * MINUTE:
            kept.append(slot)
    return kept


@cache
def minutes_around(timezone, day):
    """Each real minute of five days, with what the clocks show."""
    real = (utc(day) - 3 * DAY + index * MINUTE for index in range(5 * 1440))
    return [(each, each.astimezone(zone(timezone)).replace(tzinfo=None)) for each in real]


def scan_cron(minutes, matches, real_time):
    latest = minutes[0][1]
    for instant, wall in minutes[1:]:
        if real_time and matches(wall):
            yield instant
        while not real_time and latest < wall:
            if matches(latest := latest + MINUTE):
                yield instant


@across_clock_changes
def test_cron_fires_when_a_scan_of_every_minute_says(timezone, day):
    rng, start, end, compared = Random(timezone + day), utc(day) - 2 * DAY, utc(day) + DAY, 0
    for _ in range(16):
        minutes, hours = some(rng, range(60), 3), some(rng, [0, 1, 2, 3, 12, 22, 23], 4)
        fields, step = [joined(minutes), joined(hours)], rng.choice([1, 2, 5])
        if rng.random() < 0.3:
            fields[1], hours = f"*/{step}", range(0, 24, step)
        weekdays = some(rng, range(7), 6) if rng.random() < 0.3 else range(7)
        expression = f"{' '.join(fields)} * * {joined(weekdays)}"
        try:
            table = table_of(start, cron=expression, timezone=timezone)
        except TooFrequent:
            continue

        def matches(wall, minutes=minutes, hours=hours, weekdays=weekdays):
            return (
                wall.minute in minutes and wall.hour in hours and wall.isoweekday() % 7 in weekdays
            )

        found = spaced(scan_cron(minutes_around(timezone, day), matches, "*" in fields[1]))
        expected = [slot for slot in found if start <= slot < end]
        assert list(table.slots_between(start, end)) == expected, expression
        for earlier, later in pairwise(expected):
            assert next(table.slots_after(earlier)) == later, expression
        compared += bool(expected)
    assert compared >= 5


def test_cron_picks_the_days_that_a_scan_of_the_calendar_does():
    rng, start = Random(1), utc("2027-11-01")
    days = [start + index * DAY for index in range(500)]
    for _ in range(60):
        dates, months, weekdays = (
            some(rng, range(1, 32), 3),
            some(rng, range(1, 13), 9),
            some(rng, range(7), 2),
        )
        last, place, starred = rng.random() < 0.3, rng.randint(0, 5), rng.random() < 0.3
        dates = range(1, 32, dates[0]) if starred else dates
        date_field = f"*/{dates.step}" if starred else joined(dates)
        weekday_field = joined(f"{weekday}#{place}" if place else weekday for weekday in weekdays)
        expression = f"0 0 {date_field}{',L' * last} {joined(months)} {weekday_field}"
        expected = []
        for day in days:
            by_date = day.day in dates or (last and (day + DAY).day == 1)
            by_weekday = day.isoweekday() % 7 in weekdays and place in (0, (day.day + 6) // 7)
            if day.month in months and (all if starred else any)([by_date, by_weekday]):
                expected.append(day)
        table = table_of(start, cron=expression)
        assert list(table.slots_between(start, days[-1] + DAY)) == expected, expression


def random_rule(rng, frequency):
    rule = {"FREQ": frequency, "INTERVAL": [rng.choice([1, 1, 2, 3, 7])]}
    if frequency == "MINUTELY":
        rule["INTERVAL"] = [rng.choice([5, 7, 25, 45, 97])]
    choices = {
        "BYMONTH": some(rng, range(1, 13), 8),
        "BYDAY": some(rng, WEEKDAYS, 4),
        "BYHOUR": some(rng, [0, 1, 2, 3, 9, 23], 3),
        "BYMINUTE": some(rng, range(0, 60, 5), 3),
        "BYSETPOS": some(rng, [1, 2, 5, -1, -2], 2),
        "COUNT": [rng.randint(1, 40)],
    }
    if frequency != "WEEKLY":
        choices["BYMONTHDAY"] = some(rng, [1, 2, 13, 14, 28, 29, 31, -1, -30], 5)
    if frequency in ("MONTHLY", "YEARLY"):
        choices["BYDAY"] = [
            rng.choice(["", "1", "5", "-1", "-2"]) + day for day in choices["BYDAY"]
        ]
    return rule | {name: value for name, value in choices.items() if rng.random() < 0.3}


def day_fits(rule, start, day):
    frequency, length = rule["FREQ"], monthrange(day.year, day.month)[1]
    if day.month not in rule.get("BYMONTH", [day.month]):
        return False
    if "BYMONTHDAY" in rule and not {day.day, day.day - length - 1} & set(rule["BYMONTHDAY"]):
        return False
    if "BYDAY" in rule:
        before, after = day.day - 1, length - day.day
        if frequency == "YEARLY" and "BYMONTH" not in rule:
            before, after = (day - date(day.year, 1, 1)).days, (date(day.year, 12, 31) - day).days
        places = ["", before // 7 + 1, -(after // 7) - 1]
        return any(f"{place}{WEEKDAYS[day.weekday()]}" in rule["BYDAY"] for place in places)
    return "BYMONTHDAY" in rule or {
        "WEEKLY": day.weekday() == start.weekday(),
        "MONTHLY": day.day == start.day,
        "YEARLY": day.day == start.day and ("BYMONTH" in rule or day.month == start.month),
    }.get(frequency, True)


PERIOD_OF = {
    "MINUTELY": lambda wall: (wall.toordinal() * 24 + wall.hour) * 60 + wall.minute,
    "HOURLY": lambda wall: wall.toordinal() * 24 + wall.hour,
    "DAILY": lambda wall: wall.toordinal(),
    "WEEKLY": lambda wall: (wall.toordinal() - 1) // 7,
    "MONTHLY": lambda wall: wall.year * 12 + wall.month,
    "YEARLY": lambda wall: wall.year,
}


def scan_rule(rule, start, first_day, last_day):
    frequency, period_of = rule["FREQ"], PERIOD_OF[rule["FREQ"]]
    hours = rule.get("BYHOUR", range(24) if frequency in ("MINUTELY", "HOURLY") else [start.hour])
    minutes = rule.get("BYMINUTE", range(60) if frequency == "MINUTELY" else [start.minute])
    days = map(date.fromordinal, range(first_day.toordinal(), last_day.toordinal() + 1))
    times = [time(hour, minute) for hour, minute in product(hours, minutes)]
    fitting = (datetime.combine(d, t) for d in days if day_fits(rule, start, d) for t in times)
    walls = []
    for period, group in groupby(fitting, period_of):
        if (period - period_of(start)) % rule["INTERVAL"][0] == 0:
            group = list(group)
            places = rule.get("BYSETPOS", range(1, len(group) + 1))
            walls += sorted({group[n - (n > 0)] for n in places if abs(n) <= len(group)})
    return [wall for wall in walls if wall >= start][: rule.get("COUNT", [None])[0]]


def compare_rule(rule, start, timezone, first_day, last_day, since, until):
    text = ";".join(f"{name}={v if name == 'FREQ' else joined(v)}" for name, v in rule.items())
    table = table_of(since, rrule=text, starts_at=start.isoformat(), timezone=timezone)
    walls = scan_rule(rule, start, first_day, last_day)
    found = spaced(wall.replace(tzinfo=zone(timezone)).astimezone(UTC) for wall in walls)
    expected = [slot for slot in found if since <= slot < until]
    assert list(table.slots_between(since, until)) == expected, (text, start)
    for earlier, later in list(pairwise(expected))[:60]:
        assert next(table.slots_after(earlier)) == later, (text, start)
    return bool(expected)


@across_clock_changes
def test_a_rule_fires_when_a_scan_of_the_wall_clock_says(timezone, day):
    rng, middle, compared = Random(timezone + day), datetime.fromisoformat(day), 0
    for frequency in ["MINUTELY", "HOURLY", "DAILY"] * 6:
        start = middle - 2 * DAY + rng.randrange(1440) * MINUTE
        days, span = (middle - 2 * DAY, middle + 3 * DAY), (utc(day) - DAY, utc(day) + DAY)
        compared += compare_rule(random_rule(rng, frequency), start, timezone, *days, *span)
    assert compared >= 3


@pytest.mark.parametrize("frequency", ["DAILY", "WEEKLY", "MONTHLY", "YEARLY"])
def test_a_rule_picks_the_days_that_a_scan_of_the_calendar_does(frequency):
    rng, compared = Random(frequency), 0
    for _ in range(40):
        start = datetime.fromisoformat("2026-01-08T02:30") + rng.randrange(500) * DAY
        timezone, _ = rng.choice(ODD_CLOCK_CHANGES)
        days, span = (date(2026, 1, 1), date(2029, 12, 31)), (utc("2027-03-01"), utc("2029-12-01"))
        compared += compare_rule(random_rule(rng, frequency), start, timezone, *days, *span)
    assert compared >= 20


@across_clock_changes
def test_modifiers_keep_the_slots_that_a_scan_keeps_and_counts_agree(timezone, day):
    rng, start, end = Random(timezone + day), utc(day) - 2 * DAY, utc(day) + 2 * DAY
    for _ in range(6):
        timing = rng.choice([{"every": 1020}, {"cron": "*/20 * * * *"}, {"rrule": "FREQ=HOURLY"}])
        timing |= {"timezone": timezone}
        opens, closes = rng.sample([5, 9, 17, 21], 2)
        weekdays, barred = some(rng, range(7), 7), (start + rng.randrange(4) * DAY).date()
        hours = {"from": f"{opens}:00", "to": f"{closes}:00", "weekdays": [n + 1 for n in weekdays]}
        modified = timing | {"active_hours": hours, "except_dates": [barred.isoformat()]}

        def allowed(slot, opens=opens, closes=closes, weekdays=weekdays, barred=barred):
            wall = slot.astimezone(zone(timezone))
            begun = wall.date() - DAY * (wall.hour < opens)
            in_hours = (wall.hour - opens) % 24 < (closes - opens) % 24
            return in_hours and begun.weekday() in weekdays and wall.date() != barred

        plain = list(filter(allowed, table_of(start, **timing).slots_between(start, end)))
        assert list(table_of(start, **modified).slots_between(start, end)) == plain

        shifted = table_of(start, "sch_1", **modified, jitter_seconds=3000)
        slots = list(shifted.slots_between(start, end))
        edges = sorted(start + rng.randrange(4 * 86_400) * MINUTE / 60 for _ in range(30))
        assert shifted.counts(edges) == [
            sum(earlier <= slot < later for slot in slots) for earlier, later in pairwise(edges)
        ]
        assert all(map(allowed, slots))
        assert all(later - earlier >= 5 * MINUTE for earlier, later in pairwise(slots))
        assert all(next(shifted.slots_after(a)) == b for a, b in list(pairwise(slots))[:30])
