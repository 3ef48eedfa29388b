from collections import Counter
from datetime import timedelta
from itertools import pairwise, takewhile
from random import Random
from statistics import mean

import pytest

from shared.rules.planning import Position, plan_due, plan_from, rehearse
from shared.rules.timetable import timetable
from shared.rules.zones import wall_time, zone
from tests.support.api import path_of
from tests.support.clock import NINE, START, utc
from tests.support.timings import ODD_CLOCK_CHANGES, settled

HOUR, DAY, FIVE = timedelta(hours=1), timedelta(days=1), timedelta(minutes=5)


def window(start="09:00", end="17:00", max_wakes=4, timezone="UTC"):
    return {"timezone": timezone, "start": start, "end": end, "max_wakes": max_wakes}


def wakes(days, now=START, seed=0, **fields):
    planned = rehearse(settled(now, **fields), now=now, rng=Random(seed))
    return list(takewhile(lambda wake: wake < now + days * DAY, planned))


def quarters(fractions):
    counts = Counter(int(fraction * 4) for fraction in fractions)
    return {quarter: count / len(fractions) for quarter, count in counts.items()}


EVEN = pytest.approx(dict.fromkeys(range(4), 0.25), abs=0.04)


@pytest.fixture(scope="module")
def days():
    by_day = {}
    for wake in wakes(1500, window=window()):
        by_day.setdefault(wake.date(), []).append(wake - NINE - (wake.date() - NINE.date()))
    return list(by_day.values())


def test_the_first_wake_up_is_uniform_in_the_first_slot(days):
    assert len(days) == 1500
    assert quarters([day[0] / (2 * HOUR) for day in days]) == EVEN


def test_a_gap_is_uniform_from_half_to_one_and_a_half_of_the_mean(days):
    ratios = [(day[1] - day[0]) / ((8 * HOUR - day[0]) / 3) for day in days]
    assert quarters([ratio - 0.5 for ratio in ratios]) == EVEN


def test_the_count_is_a_ceiling_that_the_last_gap_overshoots_half_the_time(days):
    assert {len(day) for day in days} == {3, 4}
    assert mean(map(len, days)) == pytest.approx(3.5, abs=0.04)
    assert max(day[-1] for day in days) < 8 * HOUR


def test_a_full_window_keeps_five_minutes_between_wake_ups_and_across_days():
    planned = wakes(10, window=window("00:00", "23:59", 287))
    assert min(later - earlier for earlier, later in pairwise(planned)) == FIVE


@pytest.mark.parametrize(("timezone", "day"), ODD_CLOCK_CHANGES)
def test_a_night_window_follows_the_clocks(timezone, day):
    for seed in range(10):
        night = window("22:00", "04:00", 6, timezone)
        planned = wakes(5, utc(day) - 3 * DAY, seed, window=night)
        since_ten = [wall_time(wake, zone(timezone)) + 2 * HOUR for wake in planned]

        assert all(wall.hour < 6 for wall in since_ten)
        nights = Counter(wall.date() for wall in since_ten)
        assert len(nights) >= 5
        assert max(nights.values()) <= 6


def test_a_window_that_the_clocks_skip_has_no_wake_up_that_day():
    skipped = window("02:10", "02:50", 1, "America/New_York")
    assert [wake.day for wake in wakes(3, utc("2027-03-13"), window=skipped)] == [13, 15]


def test_made_in_mid_window_it_starts_within_one_slot():
    cadence, noon = settled(window=window()), NINE + 3 * HOUR
    firsts = [plan_from(cadence, Position(), now=noon, rng=Random(n)) for n in range(100)]
    assert all(noon < first.next_run_at <= noon + 2 * HOUR for first in firsts)


@pytest.mark.parametrize(
    ("late", "fires", "days_on"), [(timedelta(), 2, 0), (9 * HOUR, 0, 1), (DAY, 1, 1)]
)
def test_a_late_fire_counts_only_in_the_window_that_it_falls_in(late, fires, days_on):
    position = Position(next_run_at=NINE + HOUR, window_fires=1)

    then = plan_due(settled(window=window()), position, now=NINE + HOUR + late, rng=Random(0)).then

    assert (then.window_fires, then.next_run_at.day) == (fires, 1 + days_on)


def test_a_resume_starts_the_count_again_and_other_edits_keep_the_plan(world, api, agent):
    routine = api.routine(agent, window=window())
    world.run_until(utc(routine["next_run_at"]))
    fired = api.get(path_of(routine))

    edited = api.patch(path_of(routine), {"description": "Posts", "max_runs": 50})
    api.patch(path_of(routine), {"paused": True})
    resumed = api.patch(path_of(routine), {"paused": False})

    assert (edited["next_run_at"], edited["window_fires"]) == (fired["next_run_at"], 1)
    assert resumed["window_fires"] == 0


def test_modifiers_narrow_a_window():
    fields = {
        "window": window(),
        "active_hours": {"from": "12:00", "weekdays": ["mon", "tue", "wed"]},
        "except_dates": ["2027-03-02"],
        "ends_at": "2027-03-08T13:00",
    }
    bands = timetable(settled(**fields)).bands_between(START, START + 30 * DAY)

    assert [(band.opens.day, band.opens.hour, band.closes.hour) for band in bands] == [
        (1, 12, 17),
        (3, 12, 17),
        (8, 12, 13),
    ]
    assert {(wake.day, wake.hour >= 12) for wake in wakes(30, **fields)} == {
        (day, True) for day in (1, 3, 8)
    }


def test_skipping_a_wake_up_spends_it_and_taking_that_back_plans_again(api, agent):
    routine = api.routine(agent, window=window(max_wakes=1))

    skipped = api.post(f"{path_of(routine)}/skip")
    restored = api.delete(f"{path_of(routine)}/skip")

    assert [each["next_run_at"][:10] for each in (skipped, restored)] == [
        "2027-03-02",
        "2027-03-01",
    ]
