"""A routine never fires early, and is normally claimed in its own second."""

from datetime import timedelta

import pytest

from shared.engine.claims import prepare_claims
from shared.engine.watch import MOST_CLAIMED_HERE
from tests.support.clock import NINE, START, iso
from tests.support.engines import both_engines
from tests.support.staging import key_of

pytestmark = both_engines


def test_a_routine_is_not_claimed_a_moment_early(world, api, agent):
    digest = api.routine(agent)
    just_before = NINE - timedelta(microseconds=1)

    assert prepare_claims(world.rt, [key_of(digest)], now=just_before) == ([], [])


@pytest.mark.parametrize("seconds", [0, 17, 30, 59, 89, 119])
def test_one_tick_serves_every_second_until_the_latest_next_tick(world, api, agent, seconds):
    slot = NINE + timedelta(seconds=seconds)
    api.routine(agent, at=iso(slot))
    world.clock.set(NINE)
    invoked_at = []
    world.clock.before_wait = lambda: world.invokes and invoked_at.append(world.clock.now())

    world.tick()

    assert [*invoked_at, world.clock.now()][0] == slot
    assert world.invokes[0].runs


def test_an_idle_tick_leaves_after_its_second_pass(world):
    world.tick()

    assert world.clock.now() == START + timedelta(seconds=30)
    assert not world.invokes


def test_a_routine_made_three_seconds_ahead_needs_no_tick(world, api, guild, agent):
    api.routine(agent, at=iso(START + timedelta(seconds=3)))
    world.clock.limit = START + timedelta(seconds=4)

    while world.invokes:
        world.fire(world.invokes.popleft())
        world.clock.set(START + timedelta(seconds=3))

    assert [(run["status"], run["late_ms"]) for run in api.runs(guild)] == [("succeeded", 0)]


def test_many_writes_at_short_notice_share_one_invocation(world, api, agent):
    for seconds in range(5, 15):
        api.routine(agent, at=iso(START + timedelta(seconds=seconds)))

    assert len(world.invokes) == 1


def test_a_herd_is_handed_to_fire_ahead_and_claimed_on_time(world, api, guild):
    herd = MOST_CLAIMED_HERE + 1
    for number in range(herd):
        api.routine(api.agent(guild, name=f"Agent {number}"))
    world.clock.set(NINE - timedelta(seconds=10))
    world.clock.limit = NINE - timedelta(seconds=1)

    world.tick()
    [handed] = world.invokes
    world.clock.limit = NINE
    world.fire(handed)

    assert len(handed.due) == herd
    assert [run["late_ms"] for run in api.runs(guild, status="succeeded")] == [0] * herd
