"""Usage, cost and lateness by day, agent and routine, and the cost to expect."""

import pytest

from shared.rules.budgets import dollars
from shared.rules.errors import Unavailable
from shared.store.records.tallies import DayBook
from tests.support.api import path_of
from tests.support.clock import utc
from tests.support.endpoint import Answer
from tests.support.engines import both_engines


def costing(usd, **more):
    return Answer(200, {"output": "Done.", "cost_usd": usd, **more})


@both_engines
def test_totals_add_up_by_day_agent_and_routine(world, api, agent, echo, endpoint, read):
    endpoint.will(costing(0.25, usage={"input_tokens": 100, "output_tokens": 7}), Answer(500))
    api.routine(agent, description="Priced")
    free = api.routine(echo, description="Unpriced", at="2027-03-01T10:00:00Z")
    world.run_until(utc("2027-03-02T12:00"))
    world.clock.set(utc("2027-03-05T12:00"))

    for _ in ("from the counts", "from the books"):
        totals = read.totals("2027-03-01", "2027-03-03")
        assert [(d["day"][-1], d["succeeded"], d["failed"], d["cost"]) for d in totals["days"]] == [
            ("1", 2, 0, "$0.25, and 1 run not measured"),
            ("2", 0, 1, "not measured"),
            ("3", 0, 0, "nothing ran"),
        ]
        assert [(s["name"], s["cost_usd"], s["input_tokens"]) for s in totals["schedules"]] == [
            ("Priced", 0.25, 100),
            ("Unpriced", None, None),
        ]
        assert [(a["name"], a["runs"]) for a in totals["agents"]] == [("Scribe", 2), ("Echo", 1)]
        assert (totals["total"]["cost_usd"], totals["total"]["unmeasured"]) == (0.25, 2)
    assert read.totals(schedule_id=free["id"])["total"]["cost"] == "not measured"
    assert read.totals(agent_id=agent["id"])["total"]["cost"] == "$0.25"


def test_a_cost_of_nothing_that_was_reported_is_zero(world, api, agent, endpoint, read):
    endpoint.usual = costing(0)
    api.routine(agent)
    world.run_for(hours=2)

    total = read.totals()["total"]
    assert (total["cost_usd"], total["cost"]) == (0, "$0.00")


def test_a_small_cost_never_reads_as_nothing():
    amounts = [0.00001, 0.0042, 1234.5]
    assert list(map(dollars, amounts)) == ["under $0.0001", "$0.0042", "$1,234.50"]


def test_a_day_has_its_mean_and_worst_lateness(world, api, echo, read):
    api.routine(echo, cron="0 9,10 * * *")
    world.run_until(utc("2027-03-01T08:59"))
    api.post(f"/api/agents/{echo['id']}/busy", {"seconds": 120})
    world.run_until(utc("2027-03-01T11:00"))

    days = read.totals("2027-03-01", "2027-03-02")["days"]
    lateness = [(day["mean_late_ms"], day["worst_late_ms"]) for day in days]
    assert lateness == [(30_000, 60_000), (None, None)]


def test_totals_cover_the_last_thirty_days_and_outlast_runs_and_routines(
    world, api, agent, endpoint, read
):
    days = api.get(f"{read.path}/totals")["days"]
    assert (len(days), days[-1]["day"]) == (30, "2027-03-01")
    endpoint.usual = costing(2)
    routine = api.routine(agent)
    world.run_for(hours=2)
    api.delete(path_of(routine))
    world.run_for(days=100)

    [row] = read.totals()["schedules"]
    assert (row["name"], row["cost_usd"]) == ("Digest", 2)


def test_a_run_that_ends_after_its_day_was_read_is_still_counted(world, api, echo, read):
    api.routine(echo)
    world.clock.set(utc("2027-03-05T08:00"))
    assert read.totals()["total"]["runs"] == 0
    world.run_for(minutes=2)

    assert read.totals()["total"]["runs"] == 1


def test_a_run_that_ends_while_its_day_is_being_read_is_not_lost(
    world, api, echo, read, monkeypatch
):
    api.routine(echo)
    world.clock.set(utc("2027-03-05T08:00"))
    holding = DayBook.holding

    def after_the_run_ends(book, tallies):
        world.run_for(minutes=2)
        return holding(book, tallies)

    with monkeypatch.context() as patch:
        patch.setattr(DayBook, "holding", after_the_run_ends)
        assert read.totals()["total"]["runs"] == 0
    assert read.totals()["total"]["runs"] == 1


def test_a_table_that_takes_no_writes_can_still_be_read(world, api, echo, read, monkeypatch):
    api.routine(echo, at="2027-03-01T09:00:00Z")
    world.run_for(days=4)

    def refuse(commits):
        raise Unavailable("The disk is full.")

    monkeypatch.setattr(world.table, "commit_each", refuse)
    assert read.totals()["total"]["runs"] == 1


def test_the_expected_cost_comes_from_the_routines_own_history(
    world, api, agent, echo, endpoint, read
):
    endpoint.will(costing(0.10), costing(0.30))
    priced, unpriced = api.routine(agent, cron="0 9,10 * * *"), api.routine(echo)
    assert read.row(priced)["expected_monthly_cost_usd"] is None
    assert read.overview()["totals"]["expected_monthly_cost_usd"] is None
    world.run_for(hours=3)

    assert read.row(priced)["expected_monthly_cost_usd"] == pytest.approx(0.20 * 2 * 30)
    assert read.row(unpriced)["expected_monthly_cost_usd"] is None
    assert read.overview()["totals"]["expected_monthly_cost_usd"] == pytest.approx(12)
    api.patch(path_of(priced), {"cron": "0 * * * *"})
    assert read.row(priced)["expected_monthly_cost_usd"] == pytest.approx(0.20 * 24 * 30)
    api.patch(path_of(priced), {"paused": True})
    assert read.row(priced)["expected_monthly_cost_usd"] is None


def test_a_trigger_is_expected_to_go_on_at_its_own_rate(world, api, agent, endpoint, read):
    endpoint.usual = costing(0.5)
    trigger = api.routine(agent, event={"type": "ticket.opened"})
    read.event("first")
    world.run_for(minutes=1)
    assert read.row(trigger)["expected_monthly_cost_usd"] is None

    world.run_until(utc("2027-03-04T08:00"))
    assert read.row(trigger)["expected_monthly_cost_usd"] == pytest.approx(0.5 * 10)
