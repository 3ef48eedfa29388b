import asyncio
from datetime import timedelta

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.chats import REMINDER, Room, last_change, routines_of
from tests.support.clock import NINE, iso
from tests.support.endpoint import Answer
from tests.support.models import calls, last_said, model_runner, says, tools_offered
from tests.support.server import eventually

ASKED = "Remind me every Monday at 9 to send the report"


def test_a_model_agent_reminds_in_the_chat_that_asked(world, api, guild, endpoint):
    agent = api.agent(guild, model_runner(endpoint))
    room = Room(world, api.acting_as(guild, "operator", timezone="America/Sao_Paulo"), agent)
    endpoint.will(calls("schedule_routine", **REMINDER), says("I will."))
    endpoint.usual = says("Time to send the report.")

    asked = room.say(ASKED)
    world.run_until(NINE + timedelta(days=8))

    assert room.lines == [
        f"Operator: {ASKED}",
        "Scribe: I will.",
        *["Scribe: Time to send the report."] * 2,
    ]
    monday = NINE + timedelta(hours=3)
    posted = [message["created_at"] for message in room.messages[2:]]
    assert posted == [iso(monday), iso(monday + timedelta(weeks=1))]
    assert last_said(endpoint.calls[1]).endswith("Its output goes to this chat.")
    assert tools_offered(endpoint.calls[2]) == []
    actor = last_change(api, guild)["actor"]
    assert (actor["person_id"], [actor["run_id"]]) == (asked["person_id"], asked["run_ids"])
    assert actor["tool_call_id"]


def test_an_outside_agent_does_so_over_mcp_on_a_real_server(server, endpoint):
    api = server.start().api
    agent = api.agent(api.guild(), endpoint.runner())
    room = Room(None, api, agent)

    async def schedule(token):
        bearer = {"Authorization": f"Bearer {token}"}
        async with (
            httpx2.AsyncClient(headers=bearer, trust_env=False) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
        ):
            await client.call_tool("schedule_routine", REMINDER | {"timezone": "Europe/Paris"})
        return Answer(body="I will.")

    endpoint.will(lambda call: asyncio.run(schedule(call.data["callback"]["token"])))
    endpoint.usual = Answer(body="Time to send the report.")

    api.post(f"{room.path}/messages", {"text": ASKED})
    eventually(lambda: room.lines[1:])
    [routine] = routines_of(api, agent)
    api.post(f"/api/agents/{agent['id']}/schedules/{routine['id']}/run")

    assert eventually(lambda: room.lines[2:]) == ["Scribe: Time to send the report."]
    assert (routine["cron"], routine["timezone"]) == ("0 9 * * 1", "Europe/Paris")
