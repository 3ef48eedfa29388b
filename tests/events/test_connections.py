import hmac
import json
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from standardwebhooks import Webhook

from shared.store.records.events import Connection
from tests.support.api import path_of

OPENED = {"type": "ticket.opened", "timestamp": "2027-03-01T08:00:00Z", "data": {"título": "ñ"}}


def connect(api, guild, **fields):
    return api.post(f"/api/guilds/{guild['id']}/connections", {"name": "desk", **fields})


def send(api, connection, body, headers):
    path = connection["url"].removeprefix(api.url)
    return api.using(None).request("POST", path, data=body, headers=headers)


def standard(world, connection, body=OPENED, *, age=0, secret=None):
    text, sent = json.dumps(body, indent=1), world.clock.now() - timedelta(seconds=age)
    signature = Webhook(secret or connection["secret"]).sign("msg_1", sent, text)
    headers = {
        "webhook-id": "msg_1",
        "webhook-timestamp": str(int(sent.timestamp())),
        "webhook-signature": f"v1,b2xkZXI= {signature}",
    }
    return send(world.api, connection, text, headers)


def github(api, connection, name, text, secret=None):
    signature = hmac.new((secret or connection["secret"]).encode(), text.encode(), "sha256")
    headers = {
        "X-GitHub-Event": name,
        "X-GitHub-Delivery": f"delivery-of-{name}",
        "X-Hub-Signature-256": f"sha256={signature.hexdigest()}",
    }
    return send(api, connection, text, headers)


def event_of(run):
    return json.loads(run["message"].removeprefix("Schedule wake-up: "))["event"]


def test_a_standard_webhook_starts_one_run_however_often_it_comes(world, api, guild, agent):
    connection = connect(api, guild)
    api.routine(agent, event={"type": "ticket.opened", "connection": "desk"})

    replies = [standard(world, connection), standard(world, connection, age=60)]

    [run] = api.runs(guild)
    assert [(each.status_code, each.json()) for each in replies] == [
        (202, {"runs": [run["id"]]})
    ] * 2
    assert event_of(run) == {
        "id": "msg_1",
        "type": "ticket.opened",
        "connection": "desk",
        "payload": {"título": "ñ"},
    }


def test_a_wrong_or_stale_signature_is_refused_and_listed_once_a_minute(world, api, guild, agent):
    connection = connect(api, guild)
    api.routine(agent, event={"type": "ticket.opened"})

    replies = [
        standard(world, connection, secret="whsec_" + "A" * 32),
        standard(world, connection, age=301),
        standard(world, connection, age=-301),
        send(api, connection, "{}", {}),
        send(api, connection, "{}", {"webhook-id": "1", "webhook-timestamp": "nan"}),
    ]

    assert {(each.status_code, each.json()["code"]) for each in replies} == {(401, "bad-signature")}
    [listed] = api.items(f"/api/guilds/{guild['id']}/events")
    assert (listed["reason"], listed["connection"]) == ("bad-signature", "desk")
    assert standard(world, connection).json()["runs"] == [run["id"] for run in api.runs(guild)]


@pytest.mark.parametrize(
    ("body", "status"), [([], 422), ({"data": 1}, 422), ({"type": "a", "data": "x" * 300_000}, 413)]
)
def test_a_body_that_is_no_event_is_refused_and_listed(world, api, guild, body, status):
    assert standard(world, connect(api, guild), body).status_code == status
    assert api.items(f"/api/guilds/{guild['id']}/events")[0]["reason"] == "bad-request"


@pytest.mark.parametrize("spell", [str, lambda text: urlencode({"payload": text})])
def test_github_events_come_as_json_or_as_a_form(api, guild, agent, spell):
    connection = connect(api, guild, kind="github")
    api.routine(agent, event={"type": "github.issues.opened"})
    api.routine(agent, event={"type": "github.push"})
    issue = {"action": "opened", "issue": {"title": "Café & co + 1"}}

    assert github(api, connection, "ping", spell('{"zen": "…"}')).status_code == 200
    assert github(api, connection, "ping", "{}", secret="another").status_code == 401
    for name, payload in [("issues", issue), ("issues", issue), ("push", {"ref": "main"})]:
        assert github(api, connection, name, spell(json.dumps(payload))).status_code == 202

    events = sorted(map(event_of, api.runs(guild)), key=lambda event: event["id"])
    assert [(each["id"], each["type"], each["payload"]) for each in events] == [
        ("delivery-of-issues", "github.issues.opened", issue),
        ("delivery-of-push", "github.push", {"ref": "main"}),
    ]


def test_a_secret_is_shown_once_and_can_be_replaced(world, api, guild):
    connection = connect(api, guild)
    path = f"/api/connections/{connection['id']}"
    seen = [
        api.get(path),
        api.items(f"/api/guilds/{guild['id']}/connections"),
        api.items(f"/api/guilds/{guild['id']}/changes"),
        world.store.query(Connection, guild["id"]),
    ]
    assert connection["secret"] not in repr(seen)

    rotated = api.post(f"{path}/rotate-secret")

    assert standard(world, connection).status_code == 401
    assert standard(world, rotated).status_code == 202
    api.delete(path)
    assert standard(world, rotated).status_code == 404


def test_a_connection_needs_its_own_name_and_a_sound_secret(api, guild):
    url, connection = f"/api/guilds/{guild['id']}/connections", connect(api, guild)

    api.refused(409, "POST", url, {"name": "Desk"})
    for fields in ({"secret": "not base64 é"}, {"secret": "short", "kind": "github"}):
        assert api.refused(422, "POST", url, {"name": "shop"} | fields)["field"] == "secret"
    stranger = api.acting_as(api.guild("Other"), "operator")
    stranger.refused(404, "GET", f"/api/connections/{connection['id']}")
    api.acting_as(guild, "viewer").refused(403, "DELETE", f"/api/connections/{connection['id']}")


def test_a_delivery_that_started_nothing_can_be_redelivered_once_it_matches(api, guild, agent):
    connection = connect(api, guild, kind="github")
    routine = api.routine(agent, event={"type": "github.push", "filter": {"ref": "main"}})
    push = json.dumps({"ref": "refs/heads/main"})
    assert github(api, connection, "push", push).json() == {"runs": []}

    api.patch(path_of(routine), {"event": {"type": "github.push", "filter": json.loads(push)}})
    replies = [github(api, connection, "push", push).json() for _ in range(2)]

    [run] = api.runs(guild)
    assert replies == [{"runs": [run["id"]]}] * 2
