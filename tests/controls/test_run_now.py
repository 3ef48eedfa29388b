import pytest

from shared.store.records.routines import Routine
from tests.support.api import path_of
from tests.support.clock import NINE, START, iso
from tests.support.crashes import failing
from tests.support.endpoint import Answer
from tests.support.staging import outcomes, report

WORKING = Answer(202)


def run_now(api, routine, **more):
    return api.post(f"{path_of(routine)}/run", **more)


def refusal(api, routine, status=409):
    """What the control answers, which is also what the routine's row says of it."""
    refused = api.refused(status, "POST", f"{path_of(routine)}/run")
    shown = api.get(f"{path_of(routine)}/controls")["controls"]["run_now"]
    assert not shown["allowed"]
    assert (shown["code"], shown["reason"]) == (refused["code"], refused["detail"])
    return refused


def test_it_runs_at_once_and_leaves_the_plan_alone(world, api, guild, agent, endpoint):
    routine = api.routine(agent)

    reply = api.request("POST", f"{path_of(routine)}/run")
    world.drain()

    assert reply.status_code == 202
    run = api.get(f"/api/runs/{reply.json()['id']}")
    assert (run["trigger"], run["status"], run["started_at"]) == ("manual", "succeeded", iso(START))
    assert endpoint.calls[0].data["instruction"] == "Write the digest."
    assert api.get(path_of(routine))["next_run_at"] == iso(NINE)
    world.run_until(NINE)
    assert [run["trigger"] for run in api.runs(guild)] == ["manual", "schedule"]


def test_it_runs_a_paused_routine_in_a_guild_that_is_off(world, api, guild, agent):
    routine = api.routine(agent, paused=True)
    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": False})

    run_now(api, routine)
    world.drain()

    assert outcomes(api, guild) == [("succeeded", None)]
    assert api.get(path_of(routine))["paused"]


def test_it_waits_for_a_busy_agent(world, api, guild, agent, endpoint):
    routine = api.routine(agent)
    hold = api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 600})

    run = run_now(api, routine)
    world.run_for(minutes=2)
    assert (outcomes(api, guild), endpoint.calls) == ([("queued", None)], [])
    assert refusal(api, routine)["run_id"] == run["id"]

    api.delete(f"/api/agents/{agent['id']}/busy/{hold['id']}")
    world.drain()
    assert outcomes(api, guild) == [("succeeded", None)]


def test_it_is_refused_while_that_routine_is_running(world, api, guild, agent, endpoint):
    routine = api.routine(agent)
    endpoint.will(WORKING)
    world.run_until(NINE)

    refused = refusal(api, routine)

    [running] = api.runs(guild)
    assert (refused["code"], refused["run_id"]) == ("already-running", running["id"])
    report(api, endpoint.calls[0])
    assert run_now(api, routine)["status"] == "queued"


def test_it_is_refused_on_an_archived_agent(api, guild, agent):
    routine = api.routine(agent)
    api.patch(f"/api/agents/{agent['id']}", {"archived": True})

    assert refusal(api, routine)["code"] == "agent-archived"
    assert api.runs(guild) == []


def test_it_is_refused_once_its_agent_is_deleted(world, api, guild, agent, endpoint):
    routine = api.routine(agent)
    with failing(world.table, after=1):
        api.delete(f"/api/agents/{agent['id']}")
    assert world.store.get(Routine, guild["id"], routine["id"])

    refusal = api.refused(404, "POST", f"{path_of(routine)}/run")
    world.run_for(minutes=5)

    assert "agent" in refusal["detail"]
    assert (api.runs(guild), endpoint.calls) == ([], [])


def test_it_is_refused_over_budget(world, api, guild, agent):
    routine = api.routine(agent, budget={"runs": 1})
    run_now(api, routine)
    world.drain()

    assert refusal(api, routine)["code"] == "budget"
    assert len(api.runs(guild)) == 1


def test_it_is_refused_when_the_routine_needs_repair(api, guild, agent):
    routine = api.routine(agent, lifecycle="missing")

    assert refusal(api, routine)["code"] == "needs-repair"


def test_each_person_may_ask_ten_times_a_minute(world, api, guild):
    routine = api.routine(api.agent(guild))
    eager, other = (api.acting_as(guild, "operator", name) for name in ("Eager", "Other"))
    for _ in range(10):
        run_now(eager, routine)
        world.drain()
        world.clock.advance(seconds=2)

    reply = api.acting_as(guild, "operator", "Eager").request("POST", f"{path_of(routine)}/run")

    assert (reply.status_code, reply.headers["Retry-After"]) == (429, "40")
    run_now(other, routine)
    world.drain()
    world.clock.advance(seconds=40)
    run_now(eager, routine)
    assert len(api.runs(guild)) == 12


def test_a_repeated_request_makes_one_run(world, api, guild, agent):
    routine = api.routine(agent)

    first = run_now(api, routine, headers={"Idempotency-Key": "once"})
    world.drain()
    second = run_now(api, routine, headers={"Idempotency-Key": "once"})

    assert [run["id"] for run in api.runs(guild)] == [first["id"]] == [second["id"]]


def test_a_lost_invoke_only_delays_it(world, api, guild, agent):
    run_now(api, api.routine(agent))
    world.invokes.clear()

    world.run_for(minutes=2)

    assert outcomes(api, guild) == [("succeeded", None)]


def test_a_test_wake_up_reaches_an_agent_without_a_routine(world, api, guild, agent, endpoint):
    run = api.post(f"/api/agents/{agent['id']}/test")
    world.drain()

    [call] = endpoint.calls
    assert (call.data["trigger"], call.data["schedule_id"]) == ("test", None)
    assert "test wake-up" in call.data["message"]
    assert api.get(f"/api/runs/{run['id']}")["output"] == "Done."


def test_a_test_wake_up_shows_why_an_agent_fails(world, api, agent, endpoint):
    endpoint.will(Answer(401, "Bad signature"))

    run = api.post(f"/api/agents/{agent['id']}/test", {"message": "Hello"})
    world.drain()

    assert endpoint.calls[0].data["message"] == "Hello"
    assert "Bad signature" in api.get(f"/api/runs/{run['id']}")["detail"]


def test_a_cancelled_queued_run_never_starts(world, api, guild, agent, endpoint):
    routine = api.routine(agent)
    run = run_now(api, routine)

    cancelled = api.post(f"/api/runs/{run['id']}/cancel")
    world.drain()

    assert (cancelled["status"], cancelled["reason"]) == ("cancelled", "cancelled")
    assert endpoint.calls == []
    run_now(api, routine)
    world.drain()
    assert len(endpoint.calls) == 1


def test_cancelling_passes_the_agent_on_and_shuts_out_the_result(
    world, api, guild, agent, endpoint
):
    endpoint.will(WORKING)
    stuck = run_now(api, api.routine(agent))
    world.drain()
    waiting = run_now(api, api.routine(agent))

    api.post(f"/api/runs/{stuck['id']}/cancel")
    world.drain()

    assert api.get(f"/api/runs/{waiting['id']}")["status"] == "succeeded"
    assert report(api, endpoint.calls[0]).status_code == 409
    assert api.post(f"/api/runs/{stuck['id']}/cancel")["status"] == "cancelled"
    late = api.refused(409, "POST", f"/api/runs/{waiting['id']}/cancel")
    assert late["code"] == "already-finished"


def test_a_cancel_during_the_call_outlasts_the_answer(world, api, guild, agent, endpoint):
    def cancel_then_answer(call):
        api.post(f"/api/runs/{call.data['run_id']}/cancel")
        return Answer()

    endpoint.will(cancel_then_answer)
    run_now(api, api.routine(agent))
    world.drain()

    assert outcomes(api, guild) == [("cancelled", "cancelled")]
    assert not api.get(f"/api/agents/{agent['id']}")["busy"]


@pytest.mark.parametrize(("role", "status"), [("viewer", 403), ("agent", 200), ("operator", 200)])
def test_who_may_cancel(api, guild, agent, role, status):
    run = run_now(api, api.routine(agent))
    caller = api.acting_as(guild, role, **({"agent_id": agent["id"]} if role == "agent" else {}))

    assert caller.request("POST", f"/api/runs/{run['id']}/cancel").status_code == status
