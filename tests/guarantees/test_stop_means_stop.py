"""Once a stop has returned, no agent is called for a scheduled run that was not running."""

from datetime import timedelta

import pytest

from shared.rules.errors import Unavailable
from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.crashes import failing
from tests.support.endpoint import Answer
from tests.support.engines import both_engines
from tests.support.staging import claim, invoke_for, outcomes, prepare, report

pytestmark = both_engines
STOPS = {
    "pause": lambda api, guild, routine: api.patch(path_of(routine), {"paused": True}),
    "delete": lambda api, guild, routine: api.delete(path_of(routine)),
    "switch": lambda api, guild, routine: switch(api, guild, on=False),
    "agent": lambda api, guild, routine: api.delete(f"/api/agents/{routine['agent_id']}"),
    "guild": lambda api, guild, routine: api.delete(f"/api/guilds/{guild['id']}"),
}


def switch(api, guild, *, on):
    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": on})


@pytest.fixture(params=STOPS)
def stop(request, api, guild):
    return lambda routine: STOPS[request.param](api, guild, routine)


def test_a_stop_during_the_pass_wins(world, api, agent, endpoint, stop):
    digest = api.routine(agent)
    world.clock.set(NINE)
    prepared = prepare(world, digest)

    stop(digest)
    world.rt.commit(prepared.tx)
    world.fire(invoke_for(prepared.starts))
    world.run_for(minutes=2)

    assert endpoint.calls == []


def test_a_stop_between_the_claim_and_the_call_wins(world, api, agent, endpoint, stop):
    digest = api.routine(agent)
    world.clock.set(NINE)
    run = claim(world, digest)

    stop(digest)
    world.fire(invoke_for(run))

    assert endpoint.calls == []
    assert world.store.at(type(run), run.key).status == "cancelled"


def test_a_stop_ends_the_retries(world, api, agent, endpoint, stop):
    digest = api.routine(agent)
    endpoint.will(Answer(503))
    world.run_until(NINE)

    stop(digest)
    world.run_for(minutes=1)

    assert len(endpoint.calls) == 1


def test_a_stop_reaches_a_routine_that_waits_for_its_agent(world, api, agent, endpoint, stop):
    digest = api.routine(agent)
    api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 3660})
    world.run_until(NINE)

    stop(digest)
    world.run_for(minutes=2)

    assert endpoint.calls == []


@pytest.mark.parametrize("how", ["pause", "delete", "switch", "agent"])
def test_a_run_under_way_finishes(world, api, guild, agent, endpoint, how):
    digest = api.routine(agent)
    endpoint.will(Answer(202))
    world.run_until(NINE)

    STOPS[how](api, guild, digest)
    report(api, endpoint.calls[0], output="Done after all.")

    assert outcomes(api, guild) == [("succeeded", None)]


def test_a_pause_and_a_quick_resume_still_cancel_the_claimed_slot(world, api, guild, agent):
    digest = api.routine(agent)
    world.clock.set(NINE)
    run = claim(world, digest)
    world.clock.advance(seconds=1)

    api.patch(path_of(digest), {"paused": True})
    api.patch(path_of(digest), {"paused": False})
    world.fire(invoke_for(run))

    assert outcomes(api, guild) == [("cancelled", "paused")]


@pytest.mark.parametrize("ticking", [True, False])
def test_slots_missed_while_switched_off_are_not_replayed(world, api, guild, agent, ticking):
    digest = api.routine(agent)
    switch(api, guild, on=False)
    (world.run_until if ticking else world.clock.set)(NINE + timedelta(days=1, hours=1))

    switch(api, guild, on=True)
    world.run_for(minutes=2)

    assert api.runs(guild) == []
    assert api.get(path_of(digest))["next_run_at"] == iso(NINE + timedelta(days=2))


def test_a_hold_that_races_the_switch_strands_nothing(world, api, guild, agent):
    digest = api.routine(agent)
    switch(api, guild, on=False)
    world.clock.set(NINE)
    held = prepare(world, digest)
    switch(api, guild, on=True)

    assert not world.rt.commit(held.tx)
    world.run_for(seconds=1)
    assert outcomes(api, guild) == [("succeeded", None)]


def test_an_unfinished_breaker_does_not_vouch_for_a_run_on_another_agent(world, api, guild, agent):
    digest, other = api.routine(agent), api.agent(guild, name="Other")
    world.clock.set(NINE)
    claim(world, digest)
    api.post(f"{path_of(digest)}/reassign", {"agent_id": other["id"]})
    path, body = f"/api/guilds/{guild['id']}/breaker", {"agent_id": other["id"]}
    once = {"Idempotency-Key": "k"}

    with failing(world.table, after=1, error=Unavailable):
        api.refused(503, "POST", path, body, headers=once)
    api.post(path, body, headers=once)
    world.run_for(minutes=2)

    assert outcomes(api, guild) == [("cancelled", "paused")]
