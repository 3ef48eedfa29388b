from datetime import timedelta

import pytest

from shared.engine.deliveries import settle_if_lease_held, take_if_due
from shared.engine.sending import Trouble
from shared.store.records.changes import Change
from shared.store.records.channels import Channel, Delivery
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.endpoint import HANG_UP, Answer
from tests.support.engines import both_engines
from tests.support.staging import claim, invoke_for
from tests.support.telling import (
    SECRET_PATH,
    add_channel,
    attention,
    is_signed,
    notify,
    topics,
)
from tests.support.world import World


def delivery_of(api, guild):
    [delivery] = api.runs(guild)[-1]["deliveries"]
    return delivery


def undelivered(world, routine, guild):
    """The key of a delivery whose run has ended and whose invoke was lost."""
    world.clock.set(NINE)
    world.fire(invoke_for(claim(world, routine)))
    world.invokes.clear()
    return world.store.query(Delivery, guild["id"])[0].key


@both_engines
def test_output_goes_to_each_of_its_channels(world, api, guild, agent, endpoint, inbox):
    hook, *_ = (add_channel(api, guild, inbox, k, k) for k in ("webhook", "slack", "discord"))
    routine = api.routine(agent, deliver_to=["webhook", "slack", "discord"])
    endpoint.will(Answer(body="[SEND] **Three** tickets"))

    world.run_until(NINE)

    [run] = api.runs(guild)
    assert [(each["channel"], each["status"]) for each in run["deliveries"]] == [
        (name, "delivered") for name in ("webhook", "slack", "discord")
    ]
    sent = {next(iter(call.json)): call for call in inbox.calls}
    assert sent["text"].json == {"text": "*Three* tickets"}
    assert sent["content"].json["content"] == "**Three** tickets"
    call = sent["type"]
    assert (call.json["type"], call.data["output"]) == ("routine.output", "**Three** tickets")
    assert (call.data["run_id"], call.data["schedule_id"]) == (run["id"], routine["id"])
    assert is_signed(call, hook["signing_secret"])


@pytest.mark.parametrize(
    ("options", "answer", "channels"),
    [
        ({}, Answer(), ["default"]),
        ({"deliver_to": ["team"]}, Answer(), ["team"]),
        ({"deliver_to": ["#Team", "team"]}, Answer(), ["team"]),
        ({"reply_to": {"thread": 7}}, Answer(), []),
        ({"deliver_to": ["team"], "delivery": "silent"}, Answer(), []),
        ({}, Answer(body="[SILENT]"), []),
        ({}, Answer(body=""), []),
        ({}, Answer(body={"status": "failed", "output": "Half a digest"}), []),
    ],
)
def test_where_output_goes(world, api, guild, agent, endpoint, inbox, options, answer, channels):
    for name in ("team", "default"):
        add_channel(api, guild, inbox, name=name)
    api.patch(f"/api/agents/{agent['id']}", {"default_channel": "default"})
    api.routine(agent, **options)
    endpoint.will(answer)

    world.run_until(NINE)

    assert [each["channel"] for each in api.runs(guild)[0]["deliveries"]] == channels
    assert len(inbox.calls) == len(channels)


def test_a_delivery_is_retried_under_one_key_without_waking_the_agent_again(
    world, api, guild, agent, endpoint, inbox
):
    add_channel(api, guild, inbox)
    api.routine(agent, deliver_to=["team"])
    inbox.will(Answer(500), HANG_UP, Answer(404))

    world.run_until(NINE)
    assert (api.runs(guild)[0]["status"], delivery_of(api, guild)["status"]) == (
        "succeeded",
        "pending",
    )
    world.run_for(minutes=5)

    delivery = delivery_of(api, guild)
    assert (delivery["status"], delivery["attempts"], delivery["detail"]) == ("delivered", 4, None)
    assert {call.headers["webhook-id"] for call in inbox.calls} == {delivery["id"]}
    assert len({call.body for call in inbox.calls}) == 1
    assert (len(endpoint.calls), attention(api, guild)) == (1, [])


def test_being_throttled_is_waited_out_and_uses_up_no_attempt(world, api, guild, agent, inbox):
    add_channel(api, guild, inbox, "slack")
    api.routine(agent, deliver_to=["team"])
    inbox.will(*[Answer(429, headers={"Retry-After": "600"})] * 10)

    world.run_until(NINE + timedelta(seconds=599))
    assert len(inbox.calls) == 1
    world.run_for(hours=12)

    assert delivery_of(api, guild)["status"] == "delivered"


def test_a_delivery_that_gives_up_needs_a_person_who_can_retry_it(world, api, guild, agent, inbox):
    add_channel(api, guild, inbox)
    routine = api.routine(agent, deliver_to=["team"])
    inbox.usual = Answer(500, f"Cannot POST {SECRET_PATH}")

    world.run_until(NINE + timedelta(hours=6))

    failed, [item] = delivery_of(api, guild), attention(api, guild)
    assert (failed["status"], failed["attempts"]) == ("failed", 8)
    assert failed["detail"] == "It answered 500. Cannot POST ********"
    assert item["title"] == 'The output of "Digest" did not reach "team"'
    assert api.get(path_of(routine))["last_success_at"] is not None
    assert api.items(f"/api/guilds/{guild['id']}/deliveries", status="failed") == [failed]

    inbox.usual, path = Answer(), f"/api/deliveries/{failed['id']}"
    api.acting_as(guild, "viewer").refused(403, "POST", f"{path}/retry")
    api.post(f"{path}/retry")
    world.drain()

    assert api.get(path)["status"] == "delivered"
    assert api.refused(409, "POST", f"{path}/retry")["code"] == "delivered"


def test_a_revoked_slack_address_fails_at_once_and_is_reported_once_a_day(
    world, api, guild, agent, inbox
):
    add_channel(api, guild, inbox, "slack")
    api.routine(agent, cron="0 * * * *", deliver_to=["team"])
    inbox.usual = Answer(403, "invalid_token")

    world.run_for(hours=3)

    assert (len(inbox.calls), topics(api, guild)) == (3, ["delivery"])


def test_a_dead_notification_channel_is_not_told_of_its_own_failure(
    world, api, guild, agent, inbox
):
    notify(api, guild, inbox, "discord")
    api.routine(agent)
    inbox.usual = Answer(404)

    world.run_for(hours=12)

    [item] = attention(api, guild)
    assert (item["title"], item["delivery"]) == ('Notifications are not reaching "alerts"', None)
    assert len(inbox.calls) == 1


def test_a_retry_of_long_output_goes_on_from_the_part_that_failed(
    world, api, guild, agent, endpoint, inbox
):
    add_channel(api, guild, inbox, "discord")
    api.routine(agent, deliver_to=["team"])
    lines = [f"Line {number} of the digest" for number in range(250)]
    endpoint.will(Answer(body="\n".join(lines)))
    inbox.will(Answer(), Answer(502))

    world.run_until(NINE + timedelta(minutes=1))

    first, refused, *rest = (call.json["content"] for call in inbox.calls)
    assert refused == rest[0]
    assert "\n".join([first, *rest]).splitlines() == lines


def test_a_sender_that_dies_is_replaced_and_cannot_write_later(world, api, guild, agent, inbox):
    add_channel(api, guild, inbox)
    key = undelivered(world, api.routine(agent, deliver_to=["team"]), guild)
    errand = take_if_due(world.rt, key)
    assert take_if_due(world.rt, key) is None

    world.run_for(minutes=2)
    settle_if_lease_held(world.rt, errand, Trouble("Too late.", lasting=True))

    assert (delivery_of(api, guild)["status"], len(inbox.calls)) == ("delivered", 1)
    assert attention(api, guild) == []


def test_a_delivery_whose_channel_is_deleted_on_the_way_fails(world, api, guild, agent, inbox):
    channel = add_channel(api, guild, inbox)
    undelivered(world, api.routine(agent, deliver_to=["team"]), guild)

    api.delete(f"/api/channels/{channel['id']}")
    world.run_for(minutes=2)

    assert delivery_of(api, guild)["detail"] == "The channel has been deleted."
    assert inbox.calls == []


@pytest.mark.parametrize("kind", ["webhook", "slack", "discord"])
def test_a_test_send_says_what_came_of_it(api, guild, inbox, kind):
    path = f"/api/channels/{add_channel(api, guild, inbox, kind)['id']}/test"
    inbox.will(Answer(), Answer(404, "no_service"))

    assert api.post(path)["delivered"]
    assert api.post(path) == {"delivered": False, "detail": "It answered 404. no_service"}
    assert b"A test from Routines" in inbox.calls[0].body
    api.acting_as(guild, "viewer").refused(403, "POST", path)


def test_an_address_and_its_secret_are_never_shown_or_stored_in_clear(world, api, guild, inbox):
    made = add_channel(api, guild, inbox)
    path = f"/api/channels/{made['id']}"

    moved = api.patch(path, {"url": f"{inbox.url}{SECRET_PATH}2"})
    api.post(f"{path}/test")

    assert inbox.calls[0].path == f"{SECRET_PATH}2"
    assert is_signed(inbox.calls[0], made["signing_secret"])
    stored = [world.store.query(kind, guild["id"]) for kind in (Channel, Change)]
    seen = str([moved, api.get(path), api.items(f"/api/guilds/{guild['id']}/channels"), stored])
    assert SECRET_PATH not in seen + str(made)
    assert made["signing_secret"] not in seen


def test_a_channel_that_does_not_exist_cannot_be_named(api, guild, agent, inbox):
    add_channel(api, guild, inbox)
    foreign = add_channel(api, api.guild("Sales"), inbox, name="sales")
    routine = api.routine(agent)

    refusals = [
        api.refused(422, "PATCH", path_of(routine), {"deliver_to": ["taem"]}),
        api.refused(422, "PATCH", f"/api/agents/{agent['id']}", {"default_channel": "sales"}),
        api.refused(
            422, "PUT", f"/api/guilds/{guild['id']}", {"notification_channel": foreign["id"]}
        ),
    ]

    assert [refusal["code"] for refusal in refusals] == ["unknown-channel"] * 3
    assert refusals[0]["detail"].endswith('or use "team".')


def test_a_name_is_taken_in_any_letter_case(api, guild, inbox):
    first = add_channel(api, guild, inbox, name="Équipe")
    body = {"name": "e\u0301quipe", "kind": "slack", "url": inbox.url}

    refusal = api.refused(409, "POST", f"/api/guilds/{guild['id']}/channels", body)

    assert refusal["code"] == "name-taken"
    assert api.get(f"/api/channels/{first['id']}")["kind"] == "webhook"


def test_deployed_a_channel_must_be_public(table, inbox):
    api = World(table, reach="public").api
    body = {"name": "team", "kind": "slack", "url": inbox.url}

    refusal = api.refused(422, "POST", f"/api/guilds/{api.guild()['id']}/channels", body)

    assert refusal["code"] == "bad-address"


def test_another_guild_sees_no_channel_and_no_delivery(world, api, guild, agent, inbox):
    channel = add_channel(api, guild, inbox)
    api.routine(agent, deliver_to=["team"])
    world.run_until(NINE)
    stranger = api.acting_as(api.guild("Sales"), "operator")

    for method, path, real in [
        ("GET", "/api/channels/{}", channel),
        ("DELETE", "/api/channels/{}", channel),
        ("POST", "/api/channels/{}/test", channel),
        ("GET", "/api/deliveries/{}", delivery_of(api, guild)),
        ("POST", "/api/deliveries/{}/retry", delivery_of(api, guild)),
    ]:
        missing = stranger.refused(404, method, path.format("chn_0"))
        assert stranger.refused(404, method, path.format(real["id"])) == missing
