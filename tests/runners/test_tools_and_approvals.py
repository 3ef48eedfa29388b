"""A model with the tools of a real MCP server."""

import json
import threading
from datetime import timedelta

import pytest

from shared.engine.recovery import recover_if_due
from shared.rules.permissions import AgentTool
from shared.store.records.runs import Run
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.endpoint import Answer
from tests.support.engines import both_engines
from tests.support.models import calls, calls_each, last_said, model_runner, says, tools_offered


@pytest.fixture
def agent(api, guild, endpoint, desk):
    return api.agent(guild, model_runner(endpoint, mcp_servers=desk.servers))


def approvals_asked(api, guild):
    items = api.items(f"/api/guilds/{guild['id']}/attention")
    return [item for item in items if item["topic"] == "approval"]


def reread(api, run):
    return api.get(f"/api/runs/{run['id']}")


def test_the_tools_are_listed_at_save_and_reading_needs_no_approval(api, agent, endpoint, wake):
    endpoint.will(calls("desk__search", words="refunds"), says("Done"))

    run = wake(api.routine(agent))

    assert agent["tools"] == [
        {"name": "desk__search", "read_only": True},
        {"name": "desk__close", "read_only": False},
    ]
    assert agent["runner"]["mcp_servers"]["desk"]["headers"] == {"Authorization": "********"}
    assert tools_offered(endpoint.calls[0]) == ["desk__search", "desk__close"]
    assert (run["output"], last_said(endpoint.calls[1])) == ("Done", "Ticket 7 mentions refunds.")


@both_engines
def test_a_tool_that_acts_waits_for_approval_and_goes_on_from_there(
    world, api, guild, agent, endpoint, desk
):
    api.routine(agent, cron="0 * * * *")
    endpoint.will(calls("desk__close", ticket=7), says("Closed it"))
    world.run_until(NINE + timedelta(minutes=90))

    run, skipped = api.runs(guild)
    assert (run["status"], skipped["reason"]) == ("waiting_for_approval", "awaiting-approval")
    assert not api.get(f"/api/agents/{agent['id']}")["busy"]
    assert [item["run_id"] for item in approvals_asked(api, guild)] == [run["id"]]
    asked = api.get(f"/api/runs/{run['id']}/approval")
    assert (asked["tool"], asked["arguments"], desk.closed) == ("desk__close", {"ticket": 7}, [])

    for _ in range(2):
        api.post(f"/api/runs/{run['id']}/approve")
        world.drain()

    run = reread(api, run)
    assert (run["output"], run["attempt"], run["usage"]["input_tokens"]) == ("Closed it", 1, 2000)
    assert (desk.closed, len(endpoint.calls), approvals_asked(api, guild)) == ([7], 2, [])
    assert api.items(f"/api/guilds/{guild['id']}/changes")[0]["summary"].startswith("Approved desk")


def test_each_call_has_its_own_decision(world, api, guild, agent, endpoint, desk, wake):
    two = calls_each(("desk__close", '{"ticket": 1}'), ("desk__close", '{"ticket": 2}'))
    endpoint.will(two, calls("desk__close", ticket=3))
    path = f"/api/runs/{wake(api.routine(agent))['id']}"

    first = api.post(f"{path}/deny", {"note": "That one is still open."})
    world.drain()
    stale = api.refused(409, "POST", f"{path}/approve", {"id": first["id"]})
    api.post(f"{path}/approve")
    world.drain()

    assert (stale["code"], desk.closed) == ("approval-changed", [2])
    denied, closed = endpoint.calls[1].json["messages"][-2:]
    assert "An operator denied this call. That one is still open." in denied["content"]
    assert closed["content"] == "Closed 2."
    assert api.get(f"{path}/approval")["arguments"] == {"ticket": 3}
    assert len(approvals_asked(api, guild)) == 1


def test_a_tool_withdrawn_while_waiting_is_not_called(
    world, api, guild, agent, endpoint, desk, wake
):
    endpoint.will(calls("desk__close", ticket=7), says("I could not"))
    run = wake(api.routine(agent))

    api.put(f"/api/guilds/{guild['id']}", {"withdrawn_tools": ["desk__close"]})
    api.post(f"/api/runs/{run['id']}/approve")
    world.drain()

    assert (desk.closed, tools_offered(endpoint.calls[1])) == ([], ["desk__search"])


def test_a_tool_that_the_server_gains_reaches_no_saved_routine(api, agent, endpoint, desk, wake):
    routine = api.routine(agent, permissions="full")
    endpoint.usual = says("Done")
    desk.mcp.add_tool(lambda: "Gone", name="purge.all")
    try:
        api.post(f"/api/agents/{agent['id']}/refresh-tools")
        wake(routine)
        api.post(f"{path_of(routine)}/permissions/confirm")
        wake(routine)
    finally:
        desk.mcp.remove_tool("purge.all")

    before, after = map(tools_offered, endpoint.calls)
    assert before == after[:2] == ["desk__search", "desk__close"]
    assert after[2].startswith("desk__purge_all_")


def test_a_tools_refusal_and_a_long_answer_go_to_the_model(api, agent, endpoint, desk, wake):
    desk.found = "the-key-of-the-help-desk" + "x" * 70_000
    endpoint.will(calls("desk__close", ticket=404), calls("desk__search", words="x"), says("Done"))

    run = wake(api.routine(agent, permissions="full"))

    assert run["status"] == "succeeded"
    assert "There is no such ticket." in last_said(endpoint.calls[1])
    assert last_said(endpoint.calls[2]).startswith("********x")
    assert last_said(endpoint.calls[2]).endswith("[Cut: 10,008 more characters.]")


@pytest.mark.parametrize(
    ("tool", "status", "reason"),
    [
        ("desk__close", 504, "outcome-unknown"),
        ("desk__close", 429, None),
        ("desk__search", 504, None),
    ],
)
def test_a_call_with_no_answer_ends_the_run_if_it_may_have_acted(
    api, agent, endpoint, desk, wake, tool, status, reason
):
    def breaking(call):
        desk.status = status
        return calls(tool, ticket=7, words="x")

    endpoint.will(breaking, says("It is down"))

    run = wake(api.routine(agent, permissions="full"))

    assert (run["reason"], len(endpoint.calls)) == (reason, 1 if reason else 2)


def test_a_tool_that_stalls_is_not_called_again(api, guild, endpoint, desk, wake):
    runner = model_runner(endpoint, mcp_servers=desk.servers, step_timeout=1)
    released = threading.Event()
    desk.while_closing = released.wait
    endpoint.usual = calls("desk__close", ticket=7)

    run = wake(api.routine(api.agent(guild, runner), permissions="full"))
    released.set()

    assert (run["reason"], desk.closed) == ("outcome-unknown", [7])


@pytest.mark.parametrize(("during", "reason"), [("tool", "outcome-unknown"), ("model", None)])
def test_after_a_lost_lease_a_run_goes_on_unless_a_tool_may_have_acted(
    world, api, guild, agent, endpoint, desk, wake, during, reason
):
    def lapse():
        world.clock.advance(seconds=31)
        assert recover_if_due(world.rt, Run.key_of(guild["id"], api.runs(guild)[0]["id"]))

    endpoint.will(
        calls("desk__close", ticket=7), lambda call: lapse() or says("Lost"), says("Done")
    )
    if during == "tool":
        desk.while_closing = lapse

    run = wake(api.routine(agent, permissions="full"))
    world.run_for(minutes=2)

    run = reread(api, run)
    assert (run["reason"], run["output"]) == (reason, None if reason else "Done")
    assert desk.closed == [7]


def test_a_server_that_is_down_costs_no_tokens(world, api, agent, endpoint, desk, wake):
    desk.status = 503

    run = wake(api.routine(agent))
    world.run_for(minutes=1)

    assert reread(api, run)["detail"] == "The MCP server desk failed. It answered 503."
    assert endpoint.calls == []


def test_a_server_that_cannot_be_listed_is_refused_at_save(api, guild, endpoint, desk):
    def refusal(url):
        runner = model_runner(endpoint, mcp_servers={"desk": {"url": url}})
        body = {"name": "Scribe", "runner": runner}
        return api.refused(422, "POST", f"/api/guilds/{guild['id']}/agents", body)["detail"]

    assert "answered 401. Check its url and headers" in refusal(desk.servers["desk"]["url"])
    assert "Give a full address" in refusal("npx some-server")
    assert "Streamable HTTP" in refusal(endpoint.url)
    endpoint.usual = Answer(307, "", {"Location": f"{endpoint.url}/elsewhere"})
    assert "final address" in refusal(endpoint.url)
    endpoint.usual = Answer(body={"padding": "x" * 2**20})
    assert "over 1 MB" in refusal(endpoint.url)
    assert {call.path for call in endpoint.calls} == {"/"}


def test_a_server_of_an_older_revision_works(api, guild, endpoint):
    def older(call):
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "old", "version": "1"},
            },
            "tools/list": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]},
        }
        if (method := call.json["method"]) not in results:
            return Answer(400 if "id" in call.json else 202, "")
        reply = json.dumps({"jsonrpc": "2.0", "id": call.json["id"], "result": results[method]})
        return Answer(body=f"data: {reply}\n\n", headers={"Content-Type": "text/event-stream"})

    endpoint.usual = older

    agent = api.agent(guild, model_runner(endpoint, mcp_servers={"old": {"url": endpoint.url}}))

    assert agent["tools"] == [{"name": "old__ping", "read_only": False}]


def test_a_routines_capabilities_limit_its_servers(api, guild, endpoint, desk, wake):
    servers = desk.servers | {"till": desk.servers["desk"]}
    agent = api.agent(guild, model_runner(endpoint, mcp_servers=servers))
    endpoint.will(calls("till__close", ticket=7), says("Done"))

    wake(api.routine(agent, permissions="full", capabilities=["desk"]))

    assert (tools_offered(endpoint.calls[0]), desk.closed) == (["desk__search", "desk__close"], [])


def test_a_new_server_brings_back_no_tool_that_was_left_out(api, guild, endpoint, desk):
    agent = api.agent(
        guild, model_runner(endpoint, mcp_servers=desk.servers), tools=["desk__search"]
    )
    rekeyed = desk.servers["desk"] | {"headers": desk.servers["desk"]["headers"] | {"Key": "new"}}
    runner = model_runner(endpoint, mcp_servers={"desk": rekeyed, "till": rekeyed})

    tools = api.patch(f"/api/agents/{agent['id']}", {"runner": runner})["tools"]

    assert [tool["name"] for tool in tools] == ["desk__search", "till__search", "till__close"]


@pytest.mark.parametrize("by", ["create", "update", "apply", "apply again"])
def test_a_slow_server_holds_up_no_stop(api, guild, endpoint, monkeypatch, by):
    stops, path = [], f"/api/guilds/{guild['id']}"

    def listing(servers, reach):
        stop = threading.Thread(target=api.put, args=(path, {"routines_enabled": False}))
        stop.start()
        stop.join(10)
        stops.append(not stop.is_alive())
        return (AgentTool(name="desk__search"),)

    monkeypatch.setattr("shared.mcp_client.tools_served", listing)
    old = api.agent(guild) if by in ("update", "apply again") else None
    runner = model_runner(endpoint, mcp_servers={"desk": {"url": endpoint.url}})

    if by == "create":
        api.agent(guild, runner)
    elif by == "update":
        api.patch(f"/api/agents/{old['id']}", {"runner": runner})
    else:
        api.post(f"{path}/apply", {"manifest": {"agents": [{"name": "Scribe", "runner": runner}]}})

    [agent] = api.items(f"{path}/agents")
    assert (stops, [tool["name"] for tool in agent["tools"]]) == ([True], ["desk__search"])
