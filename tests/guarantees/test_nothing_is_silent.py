"""Every slot has a run or a stated reason why not."""

from datetime import timedelta

from shared.store.records.agents import Agent
from shared.store.table import Action
from shared.store.transaction import Transaction
from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.engines import both_engines
from tests.support.staging import key_of, outcomes

pytestmark = both_engines
TOMORROW = NINE + timedelta(days=1)


def test_after_an_outage_one_run_says_how_many_slots_it_stands_for(world, api, guild, agent):
    api.routine(agent)
    world.clock.set(NINE + timedelta(days=2, hours=1))

    world.run_for(seconds=1)

    [run] = api.runs(guild)
    assert (run["trigger"], run["missed"], run["scheduled_for"]) == ("recovery", 3, iso(NINE))
    assert run["merged_until"] == iso(NINE + timedelta(days=2))


def test_a_slot_that_is_dropped_as_stale_is_recorded(world, api, guild, agent, endpoint):
    api.routine(agent, when_missed="skip")
    world.clock.set(NINE + timedelta(minutes=11))

    world.run_for(seconds=1)

    assert outcomes(api, guild) == [("skipped", "missed")]
    assert endpoint.calls == []


def test_an_archived_agents_slot_says_so_and_moves_on(world, api, guild, agent):
    digest = api.routine(agent)
    api.patch(f"/api/agents/{agent['id']}", {"archived": True})

    world.run_until(NINE)

    assert outcomes(api, guild) == [("skipped", "agent-archived")]
    after = api.get(path_of(digest))
    assert (after["last_run_at"], after["next_run_at"]) == (iso(NINE), iso(TOMORROW))


def test_an_unusable_agent_fails_its_run_and_moves_on(world, api, guild, agent):
    digest = api.routine(agent)
    tx = Transaction()
    tx.put(world.store.get(Agent, guild["id"], agent["id"]).but(sealed="AAAA"))
    world.rt.commit(tx)

    world.run_until(NINE)

    assert outcomes(api, guild) == [("failed", "internal-error")]
    assert api.get(path_of(digest))["next_run_at"] == iso(TOMORROW)


def test_a_broken_item_is_put_off_and_stops_no_other(world, api, guild, agent):
    broken, sound = api.routine(agent), api.routine(api.agent(guild, name="Clerk"))
    item = world.table.get(key_of(broken))
    garbled = item._replace(body='{"plan":7}', version="garbled")
    world.table.commit_each([[Action(item.key, item.version, garbled)]])

    world.run_until(NINE)

    assert [run["schedule_id"] for run in api.runs(guild, status="succeeded")] == [sound["id"]]
    assert world.table.get(item.key).due > item.due
