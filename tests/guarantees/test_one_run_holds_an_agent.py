"""A routine whose agent is busy stays due. Nothing piles up. The longest waiting goes first."""

from datetime import timedelta

from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.endpoint import Answer
from tests.support.engines import both_engines
from tests.support.staging import outcomes, prepare, report

pytestmark = both_engines


def test_of_two_routines_that_saw_the_agent_free_one_gets_it(world, api, guild, agent):
    digest, sweep = api.routine(agent), api.routine(agent, description="Sweep")
    world.clock.set(NINE)
    first, second = prepare(world, digest), prepare(world, sweep)

    assert world.rt.commit(first.tx)
    assert not world.rt.commit(second.tx)
    assert api.get(path_of(sweep))["next_run_at"] == iso(NINE)


def test_a_waiting_routine_starts_as_the_agent_comes_free(world, api, guild, agent, endpoint):
    api.routine(agent), api.routine(agent, description="Sweep")
    endpoint.will(Answer(202))
    world.run_until(NINE + timedelta(minutes=1))
    assert outcomes(api, guild) == [("running", None)]

    report(api, endpoint.calls[0])
    world.drain()

    assert sorted(run["late_ms"] for run in api.runs(guild, status="succeeded")) == [0, 60_000]


def test_slots_behind_a_busy_agent_become_one_run(world, api, guild, agent):
    world.clock.set(NINE - timedelta(minutes=1))
    api.routine(agent, cron="*/5 * * * *")
    api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 23 * 60})

    world.run_until(NINE + timedelta(minutes=23))

    [run] = api.runs(guild)
    assert (run["scheduled_for"], run["missed"]) == (iso(NINE), 5)
    assert run["started_at"] == iso(NINE + timedelta(minutes=22))


def test_the_longest_waiting_goes_first(world, api, guild, agent, endpoint):
    for minute in (2, 0, 1):
        api.routine(agent, cron=f"{minute} 9 * * *", instruction=f"Minute {minute}")
    hold = api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 7200})
    world.run_until(NINE + timedelta(minutes=5))

    api.delete(f"/api/agents/{agent['id']}/busy/{hold['id']}")
    world.drain()

    assert [call.data["instruction"][-1] for call in endpoint.calls] == ["0", "1", "2"]


def test_a_host_cannot_take_an_agent_that_is_running(world, api, agent, endpoint):
    api.routine(agent)
    endpoint.will(Answer(202))
    world.run_until(NINE)

    refusal = api.refused(409, "POST", f"/api/agents/{agent['id']}/busy", {"seconds": 60})

    assert refusal["code"] == "busy"


def test_a_host_that_takes_the_agent_during_the_pass_wins(world, api, agent):
    digest = api.routine(agent)
    world.clock.set(NINE)
    prepared = prepare(world, digest)
    api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 60})

    assert not world.rt.commit(prepared.tx)


def test_a_busy_agent_holds_up_nobody_else(world, api, guild, agent):
    api.routine(agent)
    api.routine(other := api.agent(guild, name="Clerk"))
    api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 7200})

    world.run_until(NINE)

    assert [(run["agent_id"], run["late_ms"]) for run in api.runs(guild)] == [(other["id"], 0)]
    assert world.table.due(int(NINE.timestamp() * 1000) + 60_000, 10) == []
