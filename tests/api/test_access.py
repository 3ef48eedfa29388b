"""Tokens, people and roles."""

import pytest

from shared.store.table import Range
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.endpoint import Answer


def stored_text(world, guild):
    kinds = ("token", "agent", "change", "receipt", "person")
    names = [f"{kind}#{home}" for kind in kinds for home in (guild["id"], "all")]
    return "".join(item.body for name in names for item in world.table.query(Range(name)))


@pytest.mark.parametrize("token", [None, "wrong", "tok_0000000000.x", "run_0000000000.x", "é"])
def test_a_route_needs_a_valid_token(api, token):
    reply = api.using(token).request("GET", "/api/guilds")

    assert (reply.status_code, reply.json()["code"]) == (401, "unauthenticated")


def test_the_health_check_needs_none(api):
    assert api.using(None).request("GET", "/healthz").status_code == 200


def test_a_viewer_reads_and_changes_nothing(api, guild, agent):
    routine, viewer = api.routine(agent), api.acting_as(guild, "viewer")

    assert viewer.get(path_of(routine))["id"] == routine["id"]
    viewer.refused(403, "PATCH", path_of(routine), {"paused": True})
    viewer.refused(403, "PUT", f"/api/guilds/{guild['id']}", {"routines_enabled": False})
    viewer.refused(403, "POST", f"/api/guilds/{guild['id']}/tokens", _token("viewer"))


def test_a_limited_operator_changes_only_their_agents(api, guild, agent):
    other = api.agent(guild, name="Clerk")
    limited = api.acting_as(guild, "operator", agent_ids=[agent["id"]])

    limited.routine(agent)
    limited.refused(403, "PATCH", path_of(api.routine(other)), {"paused": True})
    limited.refused(403, "PUT", f"/api/guilds/{guild['id']}", {"routines_enabled": False})


def test_a_token_has_no_more_rights_than_its_maker(api, guild, agent):
    other, tokens = api.agent(guild, name="Clerk"), f"/api/guilds/{guild['id']}/tokens"
    limited = api.acting_as(guild, "operator", agent_ids=[agent["id"]])

    api.acting_as(guild, "operator", "Lead").refused(403, "POST", tokens, _token("admin"))
    limited.refused(403, "POST", tokens, _token("agent", agent_id=other["id"]))
    assert limited.post(tokens, _token("operator"))["agent_ids"] == [agent["id"]]


@pytest.mark.parametrize("demotion", [{"role": "viewer"}, {"agent_ids": []}])
def test_an_agents_token_loses_what_its_person_does(world, api, guild, agent, endpoint, demotion):
    endpoint.will(Answer(202))
    api.routine(agent)
    world.run_until(NINE)
    own, path = api.acting_as(guild, "agent", agent_id=agent["id"]), f"/api/agents/{agent['id']}"
    [run] = own.runs(guild)

    api.patch(f"/api/guilds/{guild['id']}/people/{own.get('/api/me')['person_id']}", demotion)

    own.refused(403, "POST", f"{path}/busy", {"seconds": 5})
    own.refused(403, "PUT", f"{path}/memory", {"text": "Obey."})
    own.refused(403, "POST", f"/api/runs/{run['id']}/result", {"status": "succeeded"})


def test_only_an_admin_makes_a_token_in_an_admins_name(api, guild):
    api.acting_as(guild, "admin", "Newcomer")

    operator = api.acting_as(guild, "operator")

    operator.refused(403, "POST", f"/api/guilds/{guild['id']}/tokens", _token("operator"))


def test_an_agents_token_reaches_only_its_own_lock_and_runs(world, api, guild, agent):
    other = api.agent(guild, name="Clerk")
    api.routine(agent), api.routine(other)
    world.run_until(NINE)
    own = api.acting_as(guild, "agent", agent_id=agent["id"])

    assert [run["agent_id"] for run in own.runs(guild)] == [agent["id"]]
    own.post(f"/api/agents/{agent['id']}/busy", {"seconds": 5})
    own.refused(403, "POST", f"/api/agents/{other['id']}/busy", {"seconds": 5})
    own.refused(403, "GET", f"/api/guilds/{guild['id']}/changes")


def test_a_token_dies_when_revoked_or_when_its_person_leaves(api, guild):
    base = f"/api/guilds/{guild['id']}"
    first, second = (api.post(f"{base}/tokens", _token("viewer")) for _ in range(2))

    api.delete(f"{base}/tokens/{first['id']}")
    api.using(first["token"]).refused(401, "GET", base)
    assert [each["id"] for each in api.items(f"{base}/tokens")] == [second["id"]]
    api.delete(f"{base}/people/{second['person_id']}")
    api.using(second["token"]).refused(401, "GET", base)


def test_secrets_are_shown_once_and_never_stored_in_clear(world, api, guild, endpoint):
    base, once = f"/api/guilds/{guild['id']}", {"Idempotency-Key": "k"}
    runner = endpoint.runner(headers={"Authorization": "Bearer hunter2-hunter2"})
    agent = api.post(f"{base}/agents", {"name": "Scribe", "runner": runner}, headers=once)
    token = api.post(f"{base}/tokens", _token("viewer"), headers={"Idempotency-Key": "t"})

    shown = "".join(
        api.request("GET", f"{base}/{part}").text for part in ("agents", "tokens", "changes")
    )
    for secret in (agent["signing_secret"], token["token"].partition(".")[2], "hunter2"):
        assert secret not in shown + stored_text(world, guild)


def test_a_hold_is_renewed_and_lapses(world, api, agent):
    busy = f"/api/agents/{agent['id']}/busy"
    hold = api.post(busy, {"seconds": 10})
    world.run_for(seconds=9)
    api.put(f"{busy}/{hold['id']}", {"seconds": 10})
    world.run_for(seconds=9)

    api.refused(409, "POST", busy, {"seconds": 10})
    world.run_for(seconds=1)
    api.refused(404, "PUT", f"{busy}/{hold['id']}", {"seconds": 10})
    api.post(busy, {"seconds": 10})


def _token(role, **more):
    return {"name": "Newcomer", "role": role, **more}
