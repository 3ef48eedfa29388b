import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from functions.api.handler import handle
from tests.support.api import gateway_event
from tests.support.chats import REMINDER, Tools, routines_of
from tests.support.world import URL

META = "io.modelcontextprotocol/"
NEWEST = "2026-07-28"


@pytest.fixture
def host(api, agent):
    return Tools.of(api, agent, "Host").api


def converse(world, token, talk, mode="auto"):
    """The official client, each of whose requests is one event for the same warm handler."""

    def answer(request):
        event = gateway_event(request.method, str(request.url), request.headers, request.content)
        reply = handle(world.rt, event)
        return httpx2.Response(reply["statusCode"], headers=reply["headers"], text=reply["body"])

    async def session():
        bearer = {"Authorization": f"Bearer {token}"}
        async with httpx2.AsyncClient(
            transport=httpx2.MockTransport(answer), headers=bearer
        ) as http:
            transport = streamable_http_client(f"{URL}/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                return await talk(client)

    return asyncio.run(session())


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


@pytest.mark.parametrize(("mode", "version"), [("auto", NEWEST), ("legacy", "2025-11-25")])
def test_the_official_client_lists_and_calls_the_tools(world, api, agent, host, mode, version):
    async def talk(client):
        tools = (await client.list_tools()).tools
        made = await client.call_tool("schedule_routine", REMINDER)
        refused = await client.call_tool("schedule_pause", {"schedule_id": "sch_none"})
        return client.protocol_version, tools, made, refused

    spoken, tools, made, refused = converse(world, host.token, talk, mode)

    assert spoken == version
    assert [(each.name, each.input_schema) for each in tools] == [
        (each["name"], each["input_schema"]) for each in host.get("/api/tools")
    ]
    assert routines_of(api, agent)[0]["id"] in made.content[0].text
    assert (made.is_error, refused.is_error) == (False, True)


def test_a_reminder_finds_its_way_back_to_the_hosts_chat(world, endpoint, host):
    asked = REMINDER | {"reply_to": {"thread": "T-7"}, "on_behalf_of": "user-1"}

    said = converse(world, host.token, lambda client: client.call_tool("schedule_routine", asked))
    world.run_for(hours=2)

    wake_up = endpoint.calls[0].data
    assert "Its output goes to this conversation." in said.content[0].text
    assert (wake_up["reply_to"], wake_up["on_behalf_of"]) == ({"thread": "T-7"}, "user-1")


@pytest.mark.parametrize(("asked", "given"), [("2025-06-18",) * 2, ("2024-11-05", "2025-11-25")])
def test_a_handshake_settles_on_a_revision_and_opens_no_session(host, asked, given):
    reply = host.request("POST", "/mcp", rpc("initialize", protocolVersion=asked))
    version = {"MCP-Protocol-Version": given}
    ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}

    assert reply.json()["result"]["protocolVersion"] == given
    assert "Mcp-Session-Id" not in reply.headers
    assert host.request("POST", "/mcp", ready, version).status_code == 202
    assert host.post("/mcp", rpc("ping"), headers=version)["result"] == {}
    listed = host.post("/mcp", rpc("tools/call", name="schedule_list"), headers=version)
    assert listed["result"]["content"] == [{"type": "text", "text": "There are no routines."}]


def stating(version, method, header=None, **params):
    meta = {f"{META}protocolVersion": version, f"{META}clientCapabilities": {}}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": header or method}
    return rpc(method, _meta=meta, **params), headers


@pytest.mark.parametrize(
    ("message", "headers", "status", "code"),
    [
        ([rpc("ping")], {}, 400, -32600),
        (rpc("ping") | {"id": None}, {}, 400, -32600),
        (rpc("ping") | {"params": [1]}, {}, 400, -32600),
        (rpc("prompts/list"), {}, 200, -32601),
        (rpc("tools/call", name="unheard_of"), {}, 200, -32602),
        (rpc("tools/call", name="schedule_list", arguments=[1]), {}, 200, -32602),
        (rpc("tools/list"), {"MCP-Protocol-Version": NEWEST}, 400, -32602),
        (*stating("2099-01-01", "tools/list"), 400, -32022),
        (*stating(NEWEST, "tools/list", header="tools/call"), 400, -32020),
        (*stating(NEWEST, "tools/call", name="schedule_list"), 400, -32020),
        (*stating(NEWEST, "prompts/list"), 404, -32601),
    ],
)
def test_a_bad_message_gets_the_protocols_own_error(host, message, headers, status, code):
    assert host.refused(status, "POST", "/mcp", message, headers=headers)["error"]["code"] == code


def test_the_door_takes_a_post_of_json_with_an_agents_token(api, host):
    api.using(None).refused(401, "POST", "/mcp", rpc("initialize"))
    api.refused(403, "POST", "/mcp", rpc("initialize"))
    host.refused(405, "GET", "/mcp")
    assert host.refused(400, "POST", "/mcp", data="{")["error"]["code"] == -32700
