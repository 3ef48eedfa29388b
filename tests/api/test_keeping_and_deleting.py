import sqlite3
from contextlib import closing
from datetime import timedelta

from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.endpoint import Answer
from tests.support.engines import both_engines


@both_engines
def test_runs_are_paged_newest_first_and_filtered(world, api, guild, agent):
    digest, sweep = api.routine(agent), api.routine(api.agent(guild), cron="30 9 * * *")
    world.run_until(NINE + timedelta(days=1, hours=1))

    runs = api.items(f"/api/guilds/{guild['id']}/runs", limit=3)

    assert [run["schedule_id"] for run in runs] == [sweep["id"], digest["id"]] * 2
    assert api.runs(guild, agent_id=agent["id"]) == runs[::-2]
    assert api.runs(guild, schedule_id=digest["id"]) == runs[::-2]


def test_a_run_is_kept_92_days(world, api, guild, agent):
    api.routine(agent)
    world.run_until(NINE)
    [run] = api.runs(guild)

    world.clock.advance(days=92, seconds=-1)
    assert api.runs(guild) == [run]
    world.clock.advance(seconds=1)
    assert api.runs(guild) == []
    api.refused(404, "GET", f"/api/runs/{run['id']}")


def test_deleting_an_agent_deletes_its_routines_and_keeps_its_runs(world, api, guild, agent):
    routine = api.routine(agent)
    own = api.acting_as(guild, "agent", agent_id=agent["id"])
    world.run_until(NINE)

    api.delete(f"/api/agents/{agent['id']}")

    api.refused(404, "GET", path_of(routine))
    own.refused(401, "GET", "/api/me")
    assert api.get(f"/api/guilds/{guild['id']}/schedules") == []
    assert len(api.runs(guild)) == 1


def test_deleting_a_guild_leaves_nothing_of_it(world, api, guild, agent, endpoint, tmp_path):
    endpoint.will(Answer(body="A long answer. " * 100))
    routine = api.routine(agent)
    person, once = {"name": "Reader", "role": "viewer"}, {"Idempotency-Key": "k"}
    api.post(f"/api/guilds/{guild['id']}/tokens", person, headers=once)
    world.run_until(NINE)
    api.patch(path_of(routine), {"paused": True})

    api.delete(f"/api/guilds/{guild['id']}")
    world.run_for(minutes=2)

    with closing(sqlite3.connect(tmp_path / "routines.sqlite")) as db:
        query = "SELECT pk FROM items WHERE instr(pk || sk || body, ?)"
        left = db.execute(query, [guild["id"].removeprefix("gld_")]).fetchall()
        left += db.execute("SELECT pk FROM items WHERE pk LIKE 'receipt#%'").fetchall()
    assert left == []
