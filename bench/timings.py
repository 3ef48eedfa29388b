"""How fast timings are answered: ordinary ones, hostile ones, and a month of a full guild's."""

import gc
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from random import Random

from bench.support.figures import figure, milliseconds_of, percentile
from shared.rules.cadence import label_of
from shared.rules.errors import Invalid
from shared.rules.pace import fires_a_day
from shared.rules.planning import Position, plan_from, rehearse
from shared.rules.timetable import timetable
from tests.support.clock import START
from tests.support.hostile_timings import HOSTILE, random_timing
from tests.support.timings import settled

PARIS = {"timezone": "Europe/Paris"}
OFFICE = {"from": "09:00", "to": "17:00", "weekdays": ["mon", "tue", "wed", "thu", "fri"]}
ORDINARY = {
    "cron, weekdays": {"cron": "0 9 * * 1-5", **PARIS},
    "cron, every 5 minutes": {"cron": "*/5 * * * *", **PARIS},
    "cron, yearly": {"cron": "0 9 3 3 *", **PARIS},
    "every": {"every": 420},
    "every, with active hours and jitter": {
        "every": 900,
        "active_hours": OFFICE,
        "jitter_seconds": 120,
        **PARIS,
    },
    "rrule, every other Friday": {"when": "every other Friday at 17:00", **PARIS},
    "rrule, last working day": {"rrule": "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", **PARIS},
    "window": {"window": {"start": "09:00", "end": "17:00", "max_wakes": 4, **PARIS}},
}


def run():
    rng = Random(0)
    for name, timing in ORDINARY.items():
        figure(f"Next slot, p95 over a year: {name}", _next_slot(timing, rng), "ms", most=0.2)
    timings = HOSTILE + [random_timing(rng) for _ in range(3000)]
    slowest = max(map(_answer, timings))
    figure(f"Slowest of {len(timings):,} hostile or mangled timings", slowest, "ms", most=200)
    figure("A month's slots counted by day, for 500 routines", _month(rng), "ms", most=300)


def _next_slot(timing, rng):
    cadence = settled(**timing)
    moments = (START + timedelta(seconds=rng.randrange(365 * 86_400)) for _ in range(2000))
    took = milliseconds_of(lambda: plan_from(cadence, Position(), now=next(moments), rng=rng), 2000)
    return percentile(took, 95)


def _answer(timing):
    """All that the preview does."""

    def preview():
        with suppress(Invalid):
            cadence = settled(**timing)
            slots = rehearse(cadence, now=START, rng=Random(0))
            return label_of(cadence), fires_a_day(cadence), list(islice(slots, 50))
        return None

    return milliseconds_of(preview)[0]


def _month(rng):
    """No two are alike, and nothing is cached from saving them."""
    kinds = (
        lambda n: {"cron": f"{n % 60} {n % 23} * * 1-5"},
        lambda n: {"cron": f"{n % 5}-59/5 {n % 12}-{12 + n % 11} * * *"},
        lambda n: {"every": 300 + n},
        lambda n: {"every": 900 + n, "active_hours": OFFICE, "jitter_seconds": 120},
        lambda n: {"rrule": f"FREQ=WEEKLY;BYDAY=MO,TH;BYHOUR={n % 23};BYMINUTE={n % 60}"},
    )
    zones = ["UTC", "Europe/Paris", "America/New_York", "Asia/Tokyo"]
    cadences = [settled(**kinds[n % 5](n), timezone=rng.choice(zones)) for n in range(500)]
    edges = [START + timedelta(days=day) for day in range(32)]
    _forget()
    return milliseconds_of(lambda: [timetable(each, "sch").counts(edges) for each in cadences])[0]


def _forget():
    for each in gc.get_objects():
        if type(each).__name__ == "_lru_cache_wrapper" and "shared.rules" in each.__module__:
            each.cache_clear()
