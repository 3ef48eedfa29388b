"""Faults that the simulation found, each staged by itself."""

import asyncio
from datetime import timedelta
from unittest.mock import patch

import pytest

from functions.fire.batcher import Batcher
from functions.fire.duties import batch as batch_duty
from shared.engine.closing import Result
from shared.engine.leases import write_if_lease_held
from shared.engine.outcomes import Setback
from shared.engine.recovery import recover_if_due
from shared.rules.errors import Unavailable
from shared.rules.runs import LEASE, Reason, Status
from shared.store.records.agents import Agent
from shared.store.records.batches import Batch
from shared.store.table import ANY, Action
from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.crashes import failing
from tests.support.endpoint import Answer
from tests.support.staging import claim, invoke_for, outcomes, prepare, start

SUCCEEDED = ("succeeded", None)


def once_running(table, happen):
    """`happen` comes at the first batch read after a run is marked as running."""
    commit_each, get_many, marks = table.commit_each, table.get_many, []

    def commit(commits):
        bodies = (action.item.body for actions in commits for action in actions if action.item)
        if not marks and any('"status":"running"' in body for body in bodies):
            marks.append(happen)
        return commit_each(commits)

    def read(keys):
        if marks == [happen]:
            marks.append(None)
            happen()
        return get_many(keys)

    return patch.multiple(table, commit_each=commit, get_many=read)


def throttle():
    raise Unavailable("The table is throttling.")


def test_one_throttled_read_does_not_cost_a_run_its_call(world, api, guild, agent, endpoint):
    digest = api.routine(agent)
    world.clock.set(NINE)
    run = claim(world, digest)

    with once_running(world.table, throttle):
        world.fire(invoke_for(run))
    world.run_for(minutes=2)

    assert (outcomes(api, guild), len(endpoint.calls)) == ([SUCCEEDED], 1)


def test_a_throttled_read_of_the_memory_uses_up_no_attempt(world, api, guild, agent, endpoint):
    api.put(f"/api/agents/{agent['id']}/memory", {"text": "Remember this."})
    api.routine(agent)
    get, throttles = world.table.get, [throttle] * 4

    def read(key):
        return throttles.pop()() if key.kind == "memory" and throttles else get(key)

    with patch.object(world.table, "get", read):
        world.run_until(NINE + timedelta(minutes=2))

    assert (outcomes(api, guild), throttles) == ([SUCCEEDED], [])
    assert [call.data["memory"] for call in endpoint.calls] == ["Remember this."]


def test_no_agent_is_called_under_a_lease_that_has_gone(world, api, guild, agent, endpoint):
    digest = api.routine(agent)
    world.clock.set(NINE)
    run = claim(world, digest)

    def freeze():
        world.clock.set(NINE + LEASE)
        recover_if_due(world.rt, run.key)

    with once_running(world.table, freeze):
        world.fire(invoke_for(run))

    assert (outcomes(api, guild), endpoint.calls) == ([("failed", "outcome-unknown")], [])


def test_a_lease_worn_down_by_a_slow_table_is_renewed_first(world, api, guild, agent, endpoint):
    digest = api.routine(agent)
    world.clock.set(NINE)
    run = claim(world, digest)

    def at_the_first_lapse(_):
        world.clock.set(NINE + LEASE)
        recover_if_due(world.rt, run.key)
        return endpoint.usual

    endpoint.will(at_the_first_lapse)
    with once_running(world.table, lambda: world.clock.advance(seconds=25)):
        world.fire(invoke_for(run))

    assert outcomes(api, guild) == [SUCCEEDED]


def test_an_answer_keeps_its_lease_while_others_are_written_slowly(world, api, guild):
    agents = [api.agent(guild, name=f"Agent {n}") for n in range(3)]
    routines = [api.routine(agent) for agent in agents]
    world.clock.set(NINE)
    answers = [(start(world, routine), Result(Status.SUCCEEDED)) for routine in routines]

    async def write_slowly(batch):
        for wake, _ in answers:
            recover_if_due(world.rt, wake.run.key)
        written = write_if_lease_held(world.rt, batch, batcher.waiting)
        world.clock.advance(seconds=20)
        return written

    async def submit():
        await asyncio.gather(*map(batcher.submit, answers))

    batcher = Batcher(write_slowly, most=1)
    asyncio.run(submit())

    assert (outcomes(api, guild), world.clock.now()) == ([SUCCEEDED] * 3, NINE + 2 * LEASE)


def test_a_setback_that_is_written_again_uses_one_attempt(world, api, guild, agent):
    digest = api.routine(agent)
    world.clock.set(NINE)
    setback = start(world, digest), Setback(Reason.OVERLOADED, "The agent answered 503.")

    write_if_lease_held(world.rt, [setback])
    write_if_lease_held(world.rt, [setback])

    assert len(api.runs(guild)[0]["attempts"]) == 1


def test_a_run_on_a_slow_clock_does_not_let_a_fired_slot_be_planned_again(world, api, agent):
    digest = api.routine(agent)
    world.run_until(NINE)
    world.clock.advance(seconds=-2)
    api.post(f"{path_of(digest)}/run")
    world.drain()

    api.patch(path_of(digest), {"paused": True})
    resumed = api.patch(path_of(digest), {"paused": False})

    assert resumed["next_run_at"] == iso(NINE + timedelta(days=1))


def test_a_timed_pause_that_began_just_before_the_claim_stops_it(world, api, agent, endpoint):
    digest = api.routine(agent)
    world.clock.set(NINE)
    run = claim(world, digest)
    world.clock.advance(milliseconds=-10)

    api.patch(path_of(digest), {"paused_until": "2027-03-05T00:00:00Z"})
    world.clock.set(NINE)
    world.fire(invoke_for(run))

    assert endpoint.calls == []


def test_nothing_waits_for_the_worker_of_an_agent_that_has_none_now(world, api, guild):
    agent = api.agent(guild, {"kind": "pull"})
    digest = api.routine(agent)
    pulling = world.table.get(Agent.key_of(guild["id"], agent["id"]))
    world.clock.set(NINE)
    api.patch(f"/api/agents/{agent['id']}", {"runner": {"kind": "echo"}})
    get_many = world.table.get_many

    def torn(keys):
        return [pulling if item.key == pulling.key else item for item in get_many(keys)]

    with patch.object(world.table, "get_many", torn):
        prepared = prepare(world, digest)
    world.rt.commit(prepared.tx)
    world.run_for(minutes=2)

    assert outcomes(api, guild) == [SUCCEEDED]


def listed_runs(api, guild):
    calendar = api.get(f"/api/guilds/{guild['id']}/calendar", **{"from": "2027-03-01"})
    return [each["at"] for each in calendar["occurrences"] if each["run_id"]]


def test_edits_on_clocks_that_differ_leave_the_past_in_the_calendar(world, api, guild, agent):
    digest = api.routine(agent)
    world.run_until(NINE + timedelta(minutes=1))

    api.patch(path_of(digest), {"instruction": "Keep it short."})
    world.clock.advance(milliseconds=-1)
    api.patch(path_of(digest), {"instruction": "Keep it very short."})

    assert listed_runs(api, guild) == [iso(NINE)]


def test_a_new_timing_on_a_slow_clock_leaves_the_last_run_in_the_calendar(world, api, guild, agent):
    digest = api.routine(agent)
    world.run_until(NINE)
    world.clock.advance(seconds=-1)

    api.patch(path_of(digest), {"cron": "0 21 * * *"})
    world.clock.advance(minutes=1)

    assert listed_runs(api, guild) == [iso(NINE)]


def test_a_batch_that_is_purged_while_it_is_finished_is_no_error(world, api, guild, agent):
    api.routine(agent)
    with failing(world.table, after=1):
        api.request("POST", f"/api/guilds/{guild['id']}/breaker", {"confirm": "PAUSE"})
    [batch] = world.store.query(Batch, guild["id"])
    world.clock.set(batch.due)
    query = world.table.query

    def purged_first(within):
        world.table.commit_each([[Action(batch.key, ANY, delete=True)]])
        return query(within)

    with patch.object(world.table, "query", purged_first):
        batch_duty.perform(world.rt, batch.key)

    assert world.store.at(Batch, batch.key) is None


def test_the_breaker_ends_the_retries_of_a_one_off_that_was_running(
    world, api, guild, agent, endpoint
):
    def break_and_refuse(_):
        api.post(f"/api/guilds/{guild['id']}/breaker", {"confirm": "PAUSE"})
        return Answer(503)

    api.routine(agent, at=iso(NINE)), api.routine(agent, cron="0 12 * * *")
    endpoint.will(break_and_refuse)

    world.run_until(NINE + timedelta(minutes=1))

    assert len(endpoint.calls) == 1
    assert outcomes(api, guild) == [("cancelled", "paused")]


def test_a_commit_sent_again_knows_its_success_though_another_has_written_since(world, api, agent):
    digest = api.routine(agent)
    world.clock.set(NINE)
    prepared = prepare(world, digest)
    commit_each = world.table.commit_each

    def lose_the_reply(commits):
        commit_each(commits)
        throttle()

    with (
        patch.multiple(world.table, commit_each=lose_the_reply, get_many=lambda _: throttle()),
        pytest.raises(Unavailable),
    ):
        world.rt.commit(prepared.tx)
    api.patch(path_of(digest), {"instruction": "Keep it short."})

    assert world.rt.commit(prepared.tx)


def test_a_new_phase_invents_no_slot_in_the_past(world, api, agent):
    digest = api.routine(agent, every=3600, starts_at=iso(NINE))
    world.clock.set(NINE + timedelta(minutes=40))

    edited = api.patch(path_of(digest), {"starts_at": iso(NINE + timedelta(minutes=30))})

    assert edited["next_run_at"] == iso(NINE + timedelta(minutes=90))


def test_a_last_run_that_the_breaker_cancels_is_owed_only_after_the_undo(world, api, guild, agent):
    digest = api.routine(agent, cron="*/5 9 * * *", max_runs=1)
    world.clock.set(NINE)
    claim(world, digest)

    batch = api.post(f"/api/guilds/{guild['id']}/breaker", {"confirm": "PAUSE"})
    world.run_for(minutes=7)
    assert outcomes(api, guild) == [("cancelled", "paused")]

    api.post(f"/api/guilds/{guild['id']}/batches/{batch['id']}/undo")
    world.run_for(minutes=20)
    assert outcomes(api, guild) == [("cancelled", "paused"), SUCCEEDED]


def test_a_run_that_our_delay_fails_uncalled_uses_up_none_of_max_runs(world, api, guild, agent):
    digest = api.routine(agent, max_runs=1, time_limit=60)
    world.clock.set(NINE)

    with once_running(world.table, lambda: world.clock.advance(seconds=61)):
        world.fire(invoke_for(claim(world, digest)))
    world.run_for(days=2)

    assert outcomes(api, guild) == [("failed", "time-limit"), SUCCEEDED]
