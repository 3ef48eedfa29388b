"""The calendar's future, its range, its caps and its counts."""

from collections import Counter
from datetime import timedelta
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.support.filling import fill
from shared.operations.calendar.reading import fair_shares
from tests.support.api import path_of
from tests.support.clock import utc
from tests.support.endpoint import Answer
from tests.support.meter import MeteredTable
from tests.support.world import World


def test_paused_routines_are_drawn_new_ones_appear_and_flagged_ones_are_named(api, echo, read):
    api.routine(echo, cron="0 9 * * *")
    api.routine(echo, cron="0 10 * * *", paused=True)
    never = api.routine(echo, cron="0 9 30 2 *", allow_never=True)

    assert read.story() == ["01T09:00 upcoming", "01T10:00 paused paused"]
    assert read.calendar()["never_runs"] == [never["id"]]


def test_a_future_window_is_a_band_with_no_invented_times(api, echo, read):
    window = {"timezone": "Europe/Paris", "start": "22:00", "end": "02:00", "max_wakes": 4}
    api.routine(echo, window=window)

    [band] = read.calendar()["occurrences"]
    assert (band["at"], band["until"]) == ("2027-03-01T21:00:00Z", "2027-03-02T01:00:00Z")
    assert (band["outcome"], band["max_wakes"], band["run_id"]) == ("upcoming", 4, None)


def test_an_empty_period_says_when_the_next_run_is(api, echo, read):
    api.routine(echo, cron="0 7 22 * *")

    calendar = read.calendar()
    assert (calendar["occurrences"], calendar["next_run_at"]) == ([], "2027-03-22T07:00:00Z")


def test_the_calendar_takes_the_filters_of_the_overview(api, guild, echo, read):
    other = api.agent(guild)
    api.routine(echo, cron="0 9 * * *", description="Inbox")
    api.routine(other, cron="0 10 * * *", paused=True)

    assert read.story(q="inbox") == read.story(status="active") == ["01T09:00 upcoming"]
    assert read.story(agent_id=other["id"]) == ["01T10:00 paused paused"]
    assert read.story(source="heartbeat") == read.story(health="never-runs") == []


def test_days_are_the_guilds_and_follow_its_clock_changes(api, echo, read):
    api.put(read.path, {"timezone": "Europe/Paris"})
    api.routine(echo, cron="0 * * * *")

    days = read.calendar("2027-03-27", "2027-03-29")["days"]
    assert [day["upcoming"] for day in days] == [24, 23, 24]


def test_instants_bound_the_occurrences_and_the_days_are_counted_whole(api, echo, read):
    api.routine(echo, cron="0 * * * *")

    calendar = api.get(f"{read.path}/calendar?from=2027-03-02T10:00:00+01:00&to=2027-03-02T11:00Z")
    assert [each["at"][11:16] for each in calendar["occurrences"]] == ["09:00", "10:00"]
    assert [day["upcoming"] for day in calendar["days"]] == [24]
    assert calendar["truncated"] == []


@pytest.mark.parametrize(
    ("query", "first", "days"),
    [
        ("", "2027-03-01", 7),
        ("from=&to=", "2027-03-01", 7),
        ("from=2027-04-01", "2027-04-01", 7),
        ("to=2027-04-07", "2027-04-01", 7),
        ("from=2027-03-01&to=2027-05-31", "2027-03-01", 92),
        ("from=2027-03-01T12:00:00Z&to=2027-06-01T12:00:00Z", "2027-03-01", 93),
    ],
)
def test_a_range_is_a_week_unless_given_and_up_to_92_days(api, read, query, first, days):
    found = api.get(f"{read.path}/calendar?{query}")["days"]
    assert (found[0]["day"], len(found)) == (first, days)


@pytest.mark.parametrize("last", ["2027-06-01", "2027-06-01T00:00:01Z", "2036-01-01"])
def test_a_wider_range_is_refused_with_the_range_to_go_back_to(api, read, last):
    error = api.refused(422, "GET", f"{read.path}/calendar?from=2027-03-01&to={last}")
    assert (error["code"], error["latest_to"]) == ("range-too-wide", "2027-05-31")


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("from=soon", "from"),
        ("from=2027-02-30", "from"),
        ("from=0001-01-01T00:00:00%2B14:00", "from"),
        ("to=9999-12-31", "to"),
        ("from=2027-03-02&to=2027-03-01", "to"),
        ("status=broken", "status"),
        ("health=fine", "health"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(api, read, query, field):
    assert api.refused(422, "GET", f"{read.path}/calendar?{query}")["field"] == field


def test_a_routine_is_cut_at_500_and_says_so(api, echo, read):
    busy = api.routine(echo, cron="*/5 * * * *")
    exact = api.routine(echo, cron="*/5 * * * *", max_runs=500)

    calendar = read.calendar("2027-03-01", "2027-03-31")
    assert calendar["truncated"] == [busy["id"]]
    shown = {each["id"]: (each["shown"], each["truncated"]) for each in calendar["schedules"]}
    assert shown == {busy["id"]: (500, True), exact["id"]: (500, False)}


def test_busy_routines_crowd_no_other_out_of_the_2000_and_the_days_stay_true(api, echo, read):
    busy = {api.routine(echo, cron="*/5 * * * *")["id"] for _ in range(5)}
    daily, once = api.routine(echo), api.routine(echo, at="2027-04-30T23:00:00Z")

    calendar = read.calendar("2027-04-01", "2027-04-30")
    shown = Counter(each["schedule_id"] for each in calendar["occurrences"])
    assert (shown.total(), shown[daily["id"]], shown[once["id"]]) == (2000, 30, 1)
    assert {shown[each] for each in busy} == {393, 394}
    assert set(calendar["truncated"]) == busy
    assert [day["upcoming"] for day in calendar["days"]] == [5 * 288 + 1] * 29 + [5 * 288 + 2]


@given(st.lists(st.integers(0, 30), max_size=12), st.integers(0, 100))
def test_shares_waste_nothing_and_nobody_cut_short_gets_much_less_than_another(demands, most):
    shares = fair_shares(demands, most)

    assert sum(shares) == min(most, sum(demands))
    for share, demand in zip(shares, demands, strict=True):
        assert share == demand or max(shares) - 1 <= share < demand


def test_past_days_stay_true_beyond_the_cap(world, api, echo, read):
    routine = api.routine(echo, cron="*/5 * * * *", paused=True)
    world.clock.set(utc("2027-03-05T09:02"))
    api.patch(path_of(routine), {"paused": False})
    world.run_until(utc("2027-03-05T09:22"))
    world.clock.set(utc("2027-03-06T00:17"))
    world.run_for(minutes=2)

    calendar = read.calendar("2027-03-01", "2027-03-06")
    assert calendar["truncated"] == [routine["id"]]
    assert [(day["ran"], day["did_not_run"], day["upcoming"]) for day in calendar["days"]] == [
        (0, 191, 0),
        *[(0, 288, 0)] * 3,
        (5, 283, 0),
        (0, 4, 284),
    ]


def test_requests_do_not_grow_with_the_routines_and_only_listed_runs_are_read(table):
    world = World(MeteredTable(table))
    filled = fill(world, routines=60, days=6)
    path, first = f"/api/guilds/{filled.guild['id']}", filled.since.date()
    week = {"from": str(first), "to": str(first + timedelta(days=6))}
    world.api.get(f"{path}/calendar", **week)

    with world.table.billing() as bill:
        calendar = world.api.get(f"{path}/calendar", **week)
    assert sum(day["ran"] + day["failed"] for day in calendar["days"]) == filled.runs > 3000
    assert not any(day["did_not_run"] or day["unknown"] for day in calendar["days"])
    assert bill.requests < 10 + len(calendar["occurrences"]) / 100
    assert bill.read_units < 100 + len(calendar["occurrences"])

    with world.table.billing() as bill:
        assert len(world.api.get(f"{path}/overview")["items"]) == 50
    assert bill.requests <= 6


@pytest.fixture
def few_lookups(monkeypatch):
    """Two routines are then too many to ask one by one."""
    for module in ("earlier", "reading"):
        monkeypatch.setattr(f"shared.operations.calendar.{module}.MOST_LOOKUPS", 1)


def lists_asked(world, ask):
    with patch.object(world.table, "listed", wraps=world.table.listed) as listed:
        return ask(), listed.call_count


def test_many_busy_triggers_are_cut_short_and_not_asked_in_turn(
    world, api, echo, read, few_lookups
):
    ids = {api.routine(echo, event={"type": "ticket.opened"})["id"] for _ in range(2)}
    for number in range(22):
        read.event(str(number))
        world.run_for(seconds=1)

    calendar, asked = lists_asked(world, read.calendar)

    assert (asked, len(calendar["occurrences"]), set(calendar["truncated"])) == (0, 40, ids)
    assert calendar["days"][0]["ran"] == 44
    assert len(read.story(schedule_id=min(ids))) == 22


def test_gaps_of_many_routines_are_explained_without_asking_each(
    world, api, agent, endpoint, read, few_lookups
):
    endpoint.usual = Answer(200, "[SILENT]")
    for _ in range(3):
        api.routine(agent, quiet_backoff=True)
    world.run_until(utc("2027-03-04T12:00"))

    story, asked = lists_asked(world, lambda: read.story("2027-03-04"))

    assert (asked, story) == (0, ["04T09:00 did_not_run quiet-backoff"] * 3)
