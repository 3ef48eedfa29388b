import json
from urllib.parse import parse_qs, urlsplit

import pytest

from shared.operations.invitations import accept_invitation, read_invitation
from shared.rules.errors import NotFound
from shared.store.records.invitations import Invitation
from tests.support.api import path_of
from tests.support.clock import NINE


@pytest.fixture
def home(guild):
    return f"/api/guilds/{guild['id']}"


def key_of(invitation):
    return parse_qs(urlsplit(invitation["url"]).query)["key"][0]


def test_a_link_gives_its_person_a_token_once(world, api, guild, agent, home):
    given = {"name": "Night shift", "agent_ids": [agent["id"]]}
    key = key_of(api.post(f"{home}/invitations", given))
    kept = json.dumps([api.items(f"{home}/changes"), api.items(f"{home}/invitations")])
    stored = repr(world.store.query(Invitation, guild["id"]))

    assert read_invitation(world.rt, key).guild_name == "Support"
    me = api.using(accept_invitation(world.rt, key).token).get("/api/me")

    assert (me["name"], me["role"], me["agent_ids"]) == ("Night shift", "operator", [agent["id"]])
    assert key.partition(".")[2] not in kept + stored
    assert api.items(f"{home}/invitations") == []
    with pytest.raises(NotFound):
        accept_invitation(world.rt, key)


@pytest.mark.parametrize(
    "end", ["expired", "withdrawn", "replaced", "removed", "inviter removed", "inviter demoted"]
)
def test_a_link_stops_working(world, api, guild, home, end):
    inviter = api.acting_as(guild, "operator")
    made = inviter.post(f"{home}/invitations", {"name": "Analyst", "role": "viewer"})
    invited = f"{home}/people/{made['person_id']}"
    inviting = f"{home}/people/{inviter.get('/api/me')['person_id']}"
    assert read_invitation(world.rt, key_of(made)).invited_by == "Operator"

    {
        "expired": lambda: world.clock.advance(days=7),
        "withdrawn": lambda: api.delete(f"{home}/invitations/{made['id']}"),
        "replaced": lambda: api.post(f"{invited}/invitation"),
        "removed": lambda: api.delete(invited),
        "inviter removed": lambda: api.delete(inviting),
        "inviter demoted": lambda: api.patch(inviting, {"role": "viewer"}),
    }[end]()

    with pytest.raises(NotFound):
        accept_invitation(world.rt, key_of(made))
    assert len(api.items(f"{home}/invitations")) == (end == "replaced")


def test_a_mangled_link_opens_nothing(world, api, home):
    key = key_of(api.post(f"{home}/invitations", {"name": "Analyst"}))

    for mangled in ("", ".", key[:-1], key.partition(".")[0], "x" * 5000):
        with pytest.raises(NotFound):
            read_invitation(world.rt, mangled)


def test_nobody_invites_above_their_own_rights(api, guild, agent, home):
    operator, body = api.acting_as(guild, "operator"), {"name": "New"}
    limited = api.acting_as(guild, "operator", "Limited", agent_id=agent["id"])
    admin = api.post(f"{home}/people", {"name": "Owner", "role": "admin"})

    api.acting_as(guild, "viewer").refused(403, "POST", f"{home}/invitations", body)
    limited.refused(403, "POST", f"{home}/invitations", body)
    operator.refused(403, "POST", f"{home}/invitations", body | {"role": "admin"})
    operator.refused(403, "POST", f"{home}/people/{admin['id']}/invitation")
    operator.refused(409, "POST", f"{home}/invitations", {"name": "owner"})
    api.acting_as(api.guild("Sales"), "operator").refused(404, "POST", f"{home}/invitations", body)


def test_a_leavers_routines_run_on_flagged_until_taken_over(world, api, guild, agent, home):
    maker, heir = api.acting_as(guild, "operator", "Contractor"), api.acting_as(guild, "operator")
    first, second = (maker.routine(agent, cron=f"0 {hour} * * *") for hour in (9, 10))
    heir.refused(409, "POST", f"/api/schedules/{first['id']}/take-over")

    api.delete(f"{home}/people/{first['made_by']}")
    world.run_until(NINE)

    assert [run["status"] for run in api.runs(guild)] == ["succeeded"]
    assert [row["maker_left"] for row in api.items(f"{home}/overview")] == ["Contractor"] * 2
    heir.post(f"/api/schedules/{first['id']}/take-over")
    assert [each["schedule_id"] for each in api.get(f"{home}/left-behind")] == [second["id"]]
    assert "2 routines" in api.items(f"{home}/attention")[0]["title"]

    taken = heir.post(f"/api/schedules/{second['id']}/take-over")

    assert api.get(path_of(second))["made_by"] == heir.get("/api/me")["person_id"]
    assert taken["next_run_at"] == second["next_run_at"]
    assert api.get(f"{home}/left-behind") == api.items(f"{home}/attention") == []
