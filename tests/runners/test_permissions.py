"""Frozen permissions, approvals and Memory, as an outside agent meets them."""

import json
from datetime import timedelta

import pytest

from tests.support.api import path_of
from tests.support.chats import Room
from tests.support.clock import NINE
from tests.support.endpoint import Answer

TOOLS = [{"name": "search", "read_only": True}, "refund"]
ASKING = {"status": "waiting_for_approval", "approval": {"tool": "refund", "arguments": {"usd": 9}}}


@pytest.fixture
def agent(api, guild, endpoint):
    return api.agent(guild, endpoint.runner(), tools=TOOLS)


@pytest.fixture
def granted(endpoint, wake):
    def granted(routine):
        wake(routine)
        return endpoint.calls[-1].data["allowed_tools"], endpoint.calls[-1].data["approval_tools"]

    return granted


def withdraw(api, guild, **lists):
    api.put(
        f"/api/guilds/{guild['id']}", {f"withdrawn_{name}": each for name, each in lists.items()}
    )


@pytest.mark.parametrize(
    ("permissions", "allowed", "asking"),
    [
        ("default", ["refund", "search"], ["refund"]),
        ("full", ["refund", "search"], []),
        (["refund"], ["refund"], []),
        ([], [], []),
        ({"allow": ["refund"], "ask": ["search"]}, ["refund", "search"], ["search"]),
    ],
)
def test_each_mode_resolves_to_a_list(api, agent, granted, permissions, allowed, asking):
    assert granted(api.routine(agent, permissions=permissions)) == (allowed, asking)


def test_nothing_widens_a_routine_but_a_confirmation(api, guild, agent, granted):
    routine = api.routine(agent, permissions="full")

    withdraw(api, guild, tools=["refund"])
    assert granted(routine) == (["search"], [])
    withdraw(api, guild, tools=[])
    api.patch(f"/api/agents/{agent['id']}", {"tools": [*TOOLS, "delete"]})
    api.patch(path_of(routine), {"description": "Renamed"})
    assert granted(routine) == (["search"], [])

    api.post(f"{path_of(routine)}/permissions/confirm")
    assert granted(routine) == (["delete", "refund", "search"], [])


def test_a_tool_that_stops_being_read_only_needs_approval(api, agent, granted):
    routine = api.routine(agent)

    api.patch(f"/api/agents/{agent['id']}", {"tools": ["search"]})

    assert granted(routine) == (["search"], ["search"])


def test_a_blocked_routine_stays_so_until_an_operator_confirms(world, api, guild, agent, endpoint):
    routine = api.routine(agent, permissions="full")
    confirm = f"{path_of(routine)}/permissions/confirm"

    withdraw(api, guild, permissions=["full"])
    api.refused(422, "POST", confirm)
    withdraw(api, guild, permissions=[])
    world.run_until(NINE)

    assert (api.runs(guild)[0]["reason"], endpoint.calls) == ("needs-repair", [])
    assert "Confirm" in api.get(path_of(routine))["health"]["detail"]
    api.acting_as(guild, "agent", agent_id=agent["id"]).refused(403, "POST", confirm)
    assert api.post(confirm)["blocked"] is None
    assert api.get(path_of(routine))["health"]["status"] == "ok"
    world.run_for(days=1)
    assert api.runs(guild)[1]["status"] == "succeeded"


@pytest.mark.parametrize(
    ("permissions", "cure"), [(["refnud"], "Choose from search, refund"), ("all", '"full"')]
)
def test_permissions_that_mean_nothing_are_refused(api, agent, permissions, cure):
    refusal = api.refused(422, "PATCH", path_of(api.routine(agent)), {"permissions": permissions})

    assert cure in refusal["detail"]


def test_an_agent_asks_and_is_woken_again_with_the_decision(
    world, api, guild, agent, endpoint, wake
):
    endpoint.will(
        Answer(body=ASKING | {"cost_usd": 0.25, "memory": "Asked about 9"}),
        Answer(body={"output": "Kept the money", "cost_usd": 0.5}),
    )
    run = wake(api.routine(agent))
    world.run_for(hours=0.9)

    for role, more in (("viewer", {}), ("agent", {"agent_id": agent["id"]})):
        api.acting_as(guild, role, **more).refused(403, "POST", f"/api/runs/{run['id']}/approve")
    own = api.using(endpoint.calls[0].data["callback"]["token"])
    own.refused(403, "POST", f"/api/runs/{run['id']}/approve")
    api.acting_as(guild, "operator").post(f"/api/runs/{run['id']}/deny", {"note": "Too much"})
    world.drain()

    again = endpoint.calls[1].data
    assert (again["run_id"], again["memory"]) == (run["id"], "Asked about 9")
    expected = {"approved": False, "note": "Too much", "by": "Operator", **ASKING["approval"]}
    assert again["decision"].items() >= expected.items()
    assert json.loads(again["message"].partition(": ")[2])["decision"] == again["decision"]
    ids = [call.headers["webhook-id"] for call in endpoint.calls]
    assert ids == [run["id"], f"{run['id']}-{again['decision']['id']}"]
    run = api.get(f"/api/runs/{run['id']}")
    assert (run["output"], run["cost_usd"]) == ("Kept the money", 0.75)
    assert api.refused(409, "POST", f"/api/runs/{run['id']}/approve")["code"] == "not-waiting"


def test_an_agent_may_ask_at_the_callback(api, agent, endpoint, wake):
    endpoint.will(Answer(202))
    run = wake(api.routine(agent))

    own = api.using(endpoint.calls[0].data["callback"]["token"])
    reports = [own.post(f"/api/runs/{run['id']}/result", ASKING) for _ in range(2)]

    assert [report["status"] for report in reports] == ["waiting_for_approval"] * 2


def test_an_approved_run_waits_for_a_busy_agent(world, api, agent, endpoint, wake):
    endpoint.will(Answer(body=ASKING))
    path = f"/api/runs/{wake(api.routine(agent))['id']}"
    api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 60})

    api.post(f"{path}/approve")
    world.drain()
    assert api.get(path)["status"] == "queued"
    world.run_for(seconds=61)

    assert api.get(path)["status"] == "succeeded"


@pytest.mark.parametrize("reason", ["approval-expired", "cancelled"])
def test_a_run_that_nobody_decides_on_ends_and_stops_asking(
    world, api, guild, agent, endpoint, reason
):
    api.routine(agent, cron="0 9 * * 1")
    endpoint.will(Answer(body=ASKING))
    world.run_until(NINE + timedelta(hours=72, seconds=-1))
    [run] = api.runs(guild, status="waiting_for_approval")

    if reason == "cancelled":
        api.post(f"/api/runs/{run['id']}/cancel")
    world.run_until(NINE + timedelta(days=7))

    assert [run["reason"] for run in api.runs(guild)] == [reason, None]
    topics = [item["topic"] for item in api.items(f"/api/guilds/{guild['id']}/attention")]
    assert "approval" not in topics


def test_a_memory_that_an_agent_answers_with_comes_back(api, agent, endpoint, wake):
    routine = api.routine(agent)
    endpoint.will(Answer(body={"memory": {"cursor": 7}}), Answer(), Answer(body={"memory": ""}))

    for _ in range(4):
        wake(routine)

    told = [call.data.get("memory") for call in endpoint.calls]
    assert told == [None, '{"cursor": 7}', '{"cursor": 7}', ""]


@pytest.mark.parametrize(
    ("enabled", "memory"), [(False, "New"), (True, "x" * 32_001)], ids=["off", "long"]
)
def test_a_memory_that_is_not_saved_says_so_and_spoils_nothing(
    api, agent, endpoint, wake, enabled, memory
):
    path = f"/api/agents/{agent['id']}"
    assert api.put(f"{path}/memory", {"text": "Old"})["enabled"]
    api.patch(path, {"memory_enabled": enabled})
    endpoint.will(Answer(body={"output": "Done", "memory": memory}))

    run = wake(api.routine(agent))

    assert (run["status"], api.get(f"{path}/memory")["text"]) == ("succeeded", "Old")
    assert run["detail"].startswith("The Memory was not saved")


def test_the_decision_follows_a_persons_message(world, api, agent, endpoint):
    endpoint.will(Answer(body=ASKING))
    [run_id] = Room(world, api, agent).say("Refund it")["run_ids"]

    api.post(f"/api/runs/{run_id}/deny")
    world.drain()

    said, _, decided = endpoint.calls[1].data["message"].partition("\n\nApproval decision: ")
    assert (said, json.loads(decided)["approved"]) == ("Refund it", False)


@pytest.mark.parametrize("deleted", ["routine", "agent"])
def test_nothing_waits_for_approval_once_it_is_deleted(world, api, agent, endpoint, wake, deleted):
    endpoint.will(Answer(body=ASKING))
    routine = api.routine(agent)
    path = f"/api/runs/{wake(routine)['id']}"

    api.delete(path_of(routine) if deleted == "routine" else f"/api/agents/{agent['id']}")
    world.run_for(minutes=1)

    assert (api.get(path)["status"], api.get(path)["reason"]) == ("cancelled", "deleted")
