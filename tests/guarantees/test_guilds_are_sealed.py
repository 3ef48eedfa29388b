"""Another guild's id gets the same answer as an id that does not exist."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.clock import NINE
from tests.support.engines import both_engines

ROUTINE = {"cron": "0 9 * * *", "description": "Theirs", "instruction": "Do it."}
REQUESTS = [
    ("GET", "/api/guilds/{guild}", None),
    ("PUT", "/api/guilds/{guild}", {"routines_enabled": False}),
    ("DELETE", "/api/guilds/{guild}", None),
    *(
        ("GET", f"/api/guilds/{{guild}}/{part}", None)
        for part in ("agents", "schedules", "runs", "changes", "stream", "people", "tokens")
    ),
    ("POST", "/api/guilds/{guild}/tokens", {"name": "Operator", "role": "operator"}),
    ("GET", "/api/agents/{agent}", None),
    ("PATCH", "/api/agents/{agent}", {"archived": True}),
    ("DELETE", "/api/agents/{agent}", None),
    ("POST", "/api/agents/{agent}/busy", {"seconds": 5}),
    ("POST", "/api/agents/{agent}/schedules", ROUTINE),
    ("DELETE", "/api/agents/{agent}/schedules/{routine}", None),
    ("PATCH", "/api/agents/{own_agent}/schedules/{routine}", {"paused": True}),
    ("GET", "/api/guilds/{own_guild}/runs?schedule_id={routine}", None),
    ("GET", "/api/guilds/{own_guild}/runs?agent_id={agent}", None),
    ("GET", "/api/runs/{run}", None),
    ("POST", "/api/runs/{run}/result", {"status": "failed"}),
]


@both_engines
@pytest.mark.parametrize("role", ["operator", "viewer", "agent"])
def test_another_guilds_ids_look_like_none(world, api, guild, agent, role):
    routine = api.routine(agent)
    world.run_until(NINE)
    things = {"guild": guild, "agent": agent, "routine": routine, "run": api.runs(guild)[0]}
    theirs = {name: thing["id"] for name, thing in things.items()}
    missing = {name: real[:4] + "0" * (len(real) - 4) for name, real in theirs.items()}
    own_agent = api.agent(own_guild := api.guild("Sales"))
    own = {"own_guild": own_guild["id"], "own_agent": own_agent["id"]}
    outsider = api.acting_as(own_guild, role, agent_id=own_agent["id"] if role == "agent" else None)
    changes = api.items(f"/api/guilds/{guild['id']}/changes")

    for method, path, body in REQUESTS:
        real, unreal = (
            outsider.request(method, path.format(**ids, **own), body) for ids in (theirs, missing)
        )
        assert (real.status_code, real.text) == (unreal.status_code, unreal.text), path
        assert real.status_code == 404 or "own_" in path, path

    assert api.items(f"/api/guilds/{guild['id']}/changes") == changes
    assert [each["id"] for each in outsider.items("/api/guilds")] == [own_guild["id"]]


def test_requests_served_at_once_never_get_each_others_answers(server):
    api = server.start().api
    guilds = [api.guild(f"Guild {number}") for number in range(8)]

    def names_seen(guild):
        viewer = api.acting_as(guild, "viewer")
        return {viewer.get(f"/api/guilds/{guild['id']}")["name"] for _ in range(30)}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(names_seen, guilds)) == [{guild["name"]} for guild in guilds]
