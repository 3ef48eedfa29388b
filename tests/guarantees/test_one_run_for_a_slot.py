"""Duplicate ticks, retries and crashes never make a second run, and never lose the first."""

from datetime import timedelta

from shared.rules.errors import Unavailable
from shared.runtime import FireEvent
from shared.store.table import Due
from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.engines import both_engines
from tests.support.staging import claim, invoke_for, key_of, outcomes, prepare

pytestmark = both_engines
SUCCEEDED = ("succeeded", None)


def test_of_two_passes_that_read_the_same_slot_one_claims_it(world, api, guild, agent):
    digest = api.routine(agent)
    world.clock.set(NINE)
    first, second = prepare(world, digest), prepare(world, digest)

    assert world.rt.commit(first.tx)
    assert not world.rt.commit(second.tx)
    assert len(api.runs(guild)) == 1


def test_a_doubled_invoke_calls_the_agent_once(world, api, guild, agent, endpoint):
    digest = api.routine(agent)
    world.clock.set(NINE)
    invoke = invoke_for(claim(world, digest))

    world.fire(invoke)
    world.fire(invoke)

    assert len(endpoint.calls) == 1
    assert outcomes(api, guild) == [SUCCEEDED]


def test_a_lost_invoke_is_made_good_and_uses_up_no_attempt(world, api, guild, agent, endpoint):
    digest = api.routine(agent)
    world.clock.set(NINE)
    claim(world, digest)

    world.run_for(seconds=31)

    assert outcomes(api, guild) == [SUCCEEDED]
    assert [call.data["attempt"] for call in endpoint.calls] == [1]


def test_a_stale_index_nominates_in_vain(world, api, guild, agent, endpoint):
    digest = api.routine(agent)
    world.run_until(NINE)

    world.fire(FireEvent(due=(Due(int(NINE.timestamp() * 1000), key_of(digest)),)))

    assert outcomes(api, guild) == [SUCCEEDED]
    assert len(endpoint.calls) == 1


def test_writes_that_succeed_but_report_failure_are_not_repeated(
    world, api, guild, agent, endpoint, monkeypatch
):
    api.routine(agent)
    commit_each = world.table.commit_each

    def lose_the_reply(commits):
        commit_each(commits)
        raise Unavailable("The connection broke.")

    monkeypatch.setattr(world.table, "commit_each", lose_the_reply)
    world.run_until(NINE + timedelta(minutes=2))

    assert outcomes(api, guild) == [SUCCEEDED]
    assert len(endpoint.calls) == 1


def test_an_edit_on_a_slow_clock_does_not_plan_a_fired_slot_again(world, api, guild, agent):
    digest = api.routine(agent)
    world.run_until(NINE)
    world.clock.advance(seconds=-2)

    edited = api.patch(path_of(digest), {"cron": "0 9,21 * * *"})

    assert edited["next_run_at"] == iso(NINE + timedelta(hours=12))


def test_an_edit_during_the_pass_keeps_the_slot(world, api, guild, agent, endpoint):
    digest = api.routine(agent)
    world.clock.set(NINE)
    prepared = prepare(world, digest)
    api.patch(path_of(digest), {"instruction": "Keep it short."})

    assert not world.rt.commit(prepared.tx)
    world.run_for(seconds=1)
    assert [call.data["instruction"] for call in endpoint.calls] == ["Keep it short."]
