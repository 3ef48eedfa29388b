"""After a crash at any point, the next passes finish or fail the run and free the agent."""

from datetime import timedelta

import pytest

from shared.engine.closing import Result
from shared.engine.leases import write_if_lease_held
from shared.engine.outcomes import StillWaiting
from shared.engine.recovery import recover_if_due
from shared.rules.runs import LEASE, Status
from shared.store.records.routines import Routine
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.endpoint import Answer
from tests.support.engines import both_engines
from tests.support.staging import key_of, outcomes, report, start

pytestmark = both_engines


def busy(api, agent):
    return api.get(f"/api/agents/{agent['id']}")["busy"]


def test_a_crash_during_the_call_fails_the_run_at_the_lapse(world, api, guild, agent, endpoint):
    digest = api.routine(agent)
    world.clock.set(NINE)
    wake = start(world, digest)

    world.clock.set(NINE + LEASE - timedelta(milliseconds=1))
    recover_if_due(world.rt, wake.run.key)
    assert busy(api, agent)
    world.run_until(NINE + LEASE)

    assert outcomes(api, guild) == [("failed", "outcome-unknown")]
    assert not busy(api, agent)
    assert endpoint.calls == []
    assert world.store.at(Routine, key_of(digest)).failures == 0


def test_an_idempotent_agent_is_called_again_under_the_same_id(world, api, guild, endpoint):
    digest = api.routine(api.agent(guild, endpoint.runner(idempotent=True)))
    world.clock.set(NINE)
    wake = start(world, digest)

    world.run_until(NINE + LEASE)

    assert outcomes(api, guild) == [("succeeded", None)]
    assert [call.headers["webhook-id"] for call in endpoint.calls] == [wake.run.id]


def test_a_renewed_lease_does_not_lapse(world, api, guild, agent):
    digest = api.routine(agent)
    world.clock.set(NINE)
    wake = start(world, digest)
    world.clock.advance(seconds=20)

    assert write_if_lease_held(world.rt, [(wake, StillWaiting())]) == [True]
    world.run_for(seconds=29)
    assert outcomes(api, guild) == [("running", None)]


def test_a_holder_that_lost_its_lease_writes_nothing(world, api, guild, agent):
    digest = api.routine(agent)
    world.clock.set(NINE)
    wake = start(world, digest)
    world.run_until(NINE + LEASE)

    assert write_if_lease_held(world.rt, [(wake, Result(Status.SUCCEEDED))]) == [False]
    assert outcomes(api, guild) == [("failed", "outcome-unknown")]


def test_an_agent_that_never_reports_is_freed_at_the_deadline(world, api, guild, agent, endpoint):
    api.routine(agent, time_limit=120)
    endpoint.will(Answer(202))

    world.run_until(NINE + timedelta(seconds=120))

    assert outcomes(api, guild) == [("failed", "time-limit")]
    assert not busy(api, agent)
    assert report(api, endpoint.calls[0]).status_code == 409


def test_a_lock_that_nobody_passed_on_is_found_by_a_pass(world, api, guild, agent):
    api.routine(agent)
    hold = api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 7200})
    world.run_until(NINE)
    api.delete(f"/api/agents/{agent['id']}/busy/{hold['id']}")
    world.invokes.clear()

    world.run_for(seconds=1)

    assert outcomes(api, guild) == [("succeeded", None)]


def crash(*_):
    raise SystemExit


def test_a_switch_cut_short_finishes_by_itself(world, api, guild, agent, monkeypatch):
    api.routine(agent)
    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": False})
    world.run_until(NINE + timedelta(hours=1))
    monkeypatch.setattr("shared.operations.guilds.release_guild", crash)
    with pytest.raises(SystemExit):
        api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": True})

    world.run_until(NINE + timedelta(days=1))

    assert outcomes(api, guild) == [("succeeded", None)]


def test_a_deletion_cut_short_finishes_by_itself(world, api, agent, monkeypatch):
    digest = api.routine(agent)
    monkeypatch.setattr("shared.operations.agents.purge_agent", crash)
    with pytest.raises(SystemExit):
        api.delete(f"/api/agents/{agent['id']}")

    api.refused(404, "GET", path_of(digest))
    world.run_for(minutes=2)

    assert world.table.get(key_of(digest)) is None
