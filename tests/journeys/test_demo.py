from collections import Counter
from datetime import timedelta

import pytest

from infra.local.demo import fill_if_empty
from shared.store.table import Range
from tests.support.clock import START, utc


# Among them a slot's own second, a change of the clocks and the turn of a year.
@pytest.mark.parametrize("now", [START, utc("2027-04-04T23:59:58"), utc("2028-01-01T03:30:01")])
def test_the_samples_history_agrees_with_its_calendar(world, api, now):
    world.clock.set(now)
    fill_if_empty(world.rt)

    [guild] = api.items("/api/guilds")
    home, runs = f"/api/guilds/{guild['id']}", api.runs(guild)
    period = {"from": str(now.date() - timedelta(days=31)), "to": str(now.date() + timedelta(1))}
    marks = api.get(f"{home}/calendar", **period)["occurrences"]
    total = api.get(f"{home}/totals", **period)["total"]
    rows, statuses = api.items(f"{home}/overview"), Counter(run["status"] for run in runs)

    assert guild["sample"]
    assert all(run["sample"] for run in runs)
    assert {mark["run_id"] for mark in marks} - {None} == {
        r["id"] for r in runs if r["schedule_id"]
    }
    unrun = [mark for mark in marks if not mark["run_id"] and mark["outcome"] != "upcoming"]
    assert {mark["reason"] for mark in unrun} == {"paused", "auto-paused"}
    assert (total["succeeded"], total["failed"]) == (statuses["succeeded"], statuses["failed"])
    assert total["cost_usd"] == pytest.approx(sum(run["cost_usd"] or 0 for run in runs))
    assert {row["source"] for row in rows} == {"routine", "heartbeat", "trigger", "data_sync"}
    assert {row["status"] for row in rows} == {"active", "paused", "auto-paused"}
    assert sum(row["health"]["status"] == "never-runs" for row in rows) == 1
    assert len(api.items(f"{home}/approvals")) == len(api.items(f"{home}/proposals")) == 1


def test_the_sample_goes_on_for_real_and_can_be_deleted(world, api):
    fill_if_empty(world.rt)
    fill_if_empty(world.rt)
    [guild] = api.items("/api/guilds")
    home = f"/api/guilds/{guild['id']}"

    world.run_for(seconds=5)
    first = api.get(f"{home}/runs")["items"][0]
    world.run_for(days=1)
    real = [run for run in api.get(f"{home}/runs")["items"] if not run["sample"]]
    api.delete(home)
    world.run_for(minutes=5)

    assert (first["description"], first["status"]) == ("First wake-up", "succeeded")
    assert first in real
    assert {run["status"] for run in real} == {"succeeded"}
    assert api.items("/api/guilds") == []
    assert world.table.listed(0, Range(guild["id"])) == []
