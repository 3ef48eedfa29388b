"""What differs when fire claims a slice for itself, and writes its outcomes in batches."""

import asyncio
from datetime import timedelta
from unittest.mock import patch

import pytest

from functions.fire.batcher import Batcher
from shared.engine.claims import Claiming, claim_and_start
from shared.engine.closing import Result
from shared.engine.leases import write_if_lease_held
from shared.engine.recovery import recover_if_due
from shared.rules.errors import Unavailable
from shared.rules.runs import LEASE, Status
from shared.runtime import SLICE
from shared.store.table import Due, Key
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.staging import key_of, outcomes, start


def started(claiming):
    return [wake for wakes in claiming.rounds(claim_and_start) for wake in wakes]


def test_a_run_planned_ahead_starts_when_it_is_written_and_only_once(world, api, guild, agent):
    keys = [key_of(api.routine(agent))]
    ahead, twin = Claiming(world.rt, keys, NINE), Claiming(world.rt, keys, NINE)
    world.clock.set(NINE + timedelta(seconds=2))

    [wake] = started(ahead)

    assert (wake.run.status, wake.run.late_ms) == (Status.RUNNING, 2000)
    assert started(twin) == []


def test_slices_say_their_place_so_that_small_guilds_stay_first(world):
    world.rt.hand_off([Due(0, Key("routine#gld", str(n))) for n in range(2 * SLICE + 1)])

    assert [event.place for event in world.invokes] == [0, 1, 2]


def test_a_pause_after_the_planning_starts_nothing(world, api, guild, agent):
    digest = api.routine(agent)
    ahead = Claiming(world.rt, [key_of(digest)], NINE)

    api.patch(path_of(digest), {"paused": True})

    assert (started(ahead), outcomes(api, guild)) == ([], [])


def test_the_switch_after_the_planning_calls_nobody(world, api, guild, agent):
    ahead = Claiming(world.rt, [key_of(api.routine(agent))], NINE)

    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": False})

    assert (started(ahead), outcomes(api, guild)) == ([], [("cancelled", "guild-off")])


def test_an_agent_edited_after_the_planning_is_called_as_it_now_is(world, api, agent):
    ahead = Claiming(world.rt, [key_of(api.routine(agent))], NINE)

    api.patch(f"/api/agents/{agent['id']}", {"name": "Renamed"})

    assert [wake.scene.agent.name for wake in started(ahead)] == ["Renamed"]


def test_an_outcome_that_is_throttled_does_not_lose_its_lease(world, api, guild, agent):
    digest = api.routine(agent)
    world.clock.set(NINE)
    answered = start(world, digest), Result(Status.SUCCEEDED)
    commit_each = world.table.commit_each

    def only_lone_writes(commits):
        if any(len(actions) > 1 for actions in commits):
            raise Unavailable("The table is throttling.")
        return commit_each(commits)

    world.clock.advance(seconds=20)
    with patch.object(world.table, "commit_each", only_lone_writes), pytest.raises(Unavailable):
        write_if_lease_held(world.rt, [answered])
    world.clock.set(NINE + LEASE)
    recover_if_due(world.rt, answered[0].run.key)
    write_if_lease_held(world.rt, [answered])

    assert outcomes(api, guild) == [("succeeded", None)]


@pytest.mark.parametrize(
    ("error", "tried"), [(ValueError(), [[1, 2], [1], [2]]), (Unavailable("Busy."), [[1, 2]])]
)
def test_a_batch_is_split_for_a_bad_value_but_not_for_a_busy_table(error, tried):
    batches = []

    async def write(values):
        batches.append(values)
        raise error

    async def submit():
        batcher = Batcher(write)
        return await asyncio.gather(batcher.submit(1), batcher.submit(2), return_exceptions=True)

    assert asyncio.run(submit()) == [error, error]
    assert batches == tried
