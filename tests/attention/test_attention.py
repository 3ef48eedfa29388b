import json
from datetime import timedelta

import boto3
import pytest
from moto import mock_aws

from shared import deployed
from shared.engine.notices import raise_attention, withdraw_attention
from shared.operations.callers import admin
from shared.operations.notices import count_open
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.transaction import Transaction
from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.endpoint import Answer
from tests.support.telling import BROKEN, add_channel, attention, notify, topics
from tests.support.world import World


def staged(world, guild, once=None, **fields):
    tx, record = Transaction(), world.store.get(Guild, guild["id"], guild["id"])
    raise_attention(tx, world.rt, record, News(topic="other", title="Look", **fields), once=once)
    return tx


def test_two_who_raise_one_key_make_one_item(world, api, guild):
    first, second = staged(world, guild, "key"), staged(world, guild, "key")

    assert world.rt.commit(first)
    assert not world.rt.commit(second)
    assert not staged(world, guild, "key").actions
    assert len(attention(api, guild)) == 1


def test_a_withdrawn_item_is_resolved_and_may_be_raised_again(world, api, guild):
    world.rt.commit(staged(world, guild, "key"))

    withdraw_attention(tx := Transaction(), world.rt, guild["id"], "key")
    world.rt.commit(tx)
    world.rt.commit(staged(world, guild, "key"))

    assert [item["resolved_by"] for item in attention(api, guild, status="resolved")] == [
        "Routines"
    ]
    assert len(attention(api, guild)) == 1


def test_resolving_an_item_changes_nothing_else(world, api, guild, agent, endpoint):
    routine = api.routine(agent, auto_pause_after=1)
    endpoint.will(BROKEN)
    world.run_until(NINE)
    operator = api.acting_as(guild, "operator")
    [item], before = attention(api, guild), (api.get(path_of(routine)), api.runs(guild))

    resolved = operator.post(f"/api/attention/{item['id']}/resolve")

    assert (resolved["resolved_by"], resolved["resolved_at"]) == ("Operator", iso(NINE))
    assert (attention(api, guild), attention(api, guild, status="resolved")) == ([], [resolved])
    assert api.post(f"/api/attention/{item['id']}/resolve") == resolved
    assert api.get(f"/api/attention/{item['id']}") == resolved
    assert (api.get(path_of(routine)), api.runs(guild)) == before


def test_only_an_operator_of_its_agent_resolves_an_item(world, api, guild, agent):
    world.rt.commit(staged(world, guild, agent_id=agent["id"]))
    [item] = attention(api, guild)
    path = f"/api/attention/{item['id']}/resolve"
    other = api.agent(guild, name="Other")
    stranger = api.acting_as(api.guild("Sales"), "operator")

    api.acting_as(guild, "viewer").refused(403, "POST", path)
    api.acting_as(guild, "operator", agent_ids=[other["id"]]).refused(403, "POST", path)
    own = api.acting_as(guild, "agent", agent_id=agent["id"])
    own.refused(403, "GET", f"/api/attention/{item['id']}")
    missing = stranger.refused(404, "POST", "/api/attention/att_0/resolve")
    assert stranger.refused(404, "POST", path) == missing
    assert attention(api.acting_as(guild, "viewer"), guild) == [item]


def test_items_are_paged_filtered_and_resolved_together(world, api, guild, agent):
    for number in range(120):
        world.clock.advance(seconds=1)
        mine = {"agent_id": agent["id"]} if number % 2 else {}
        world.rt.commit(staged(world, guild, detail=str(number), **mine))

    mine = attention(api, guild, agent_id=agent["id"])
    api.post(f"/api/guilds/{guild['id']}/attention/resolve", {"ids": [i["id"] for i in mine[:50]]})

    assert [int(item["detail"]) for item in mine] == list(range(1, 120, 2))
    assert len(attention(api, guild)) == count_open(admin(world.rt), guild["id"]) == 70


def test_a_guild_with_no_notification_channel_is_told_so(api, guild, inbox):
    path = f"/api/guilds/{guild['id']}"
    assert guild["notifies"] == "nobody"
    assert "reaches nobody" in guild["warnings"][0]
    assert api.get(f"{path}/attention")["warnings"] == guild["warnings"]

    channel = notify(api, guild, inbox)
    assert (api.get(path)["notifies"], api.get(path)["warnings"]) == ("channel", [])

    api.delete(f"/api/channels/{channel['id']}")
    assert api.get(path) == guild


@pytest.fixture
def emailed(table):
    """A world whose stack has an alarm topic, and a way to read what was published to it."""
    deployed.client.cache_clear()
    with mock_aws():
        sns, sqs = boto3.client("sns"), boto3.client("sqs")
        topic = sns.create_topic(Name="attention")["TopicArn"]
        queue = sqs.create_queue(QueueName="mail")["QueueUrl"]
        arn = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["QueueArn"])["Attributes"]
        sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn["QueueArn"])

        def mail():
            reply = sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10)
            return [json.loads(message["Body"]) for message in reply.get("Messages", [])]

        yield World(table, attention_topic=topic), mail
    deployed.client.cache_clear()


def test_deployed_a_guild_with_no_channel_uses_the_alarm_email(emailed, endpoint):
    world, mail = emailed
    guild = world.api.guild()
    agent = world.api.agent(guild, endpoint.runner())
    world.api.routine(agent, description="Résumé " + "long " * 50)
    endpoint.will(BROKEN, Answer())

    world.run_until(NINE + timedelta(days=1))

    [message], [item] = mail(), attention(world.api, guild)
    assert guild["notifies"] == "alarm_email"
    assert message["Subject"].isascii()
    assert len(message["Subject"]) < 100
    assert all(words in message["Message"] for words in ("Résumé", "database is down", "Support"))
    assert (item["delivery"]["channel"], item["delivery"]["status"]) == (None, "delivered")


def test_an_item_that_its_channel_refuses_goes_by_email(emailed, endpoint, inbox):
    world, mail = emailed
    guild = world.api.guild()
    notify(world.api, guild, inbox, "slack")
    world.api.routine(world.api.agent(guild, endpoint.runner()))
    endpoint.usual, inbox.usual = BROKEN, Answer(404, "no_service")

    world.run_until(NINE + timedelta(hours=3))

    assert len(inbox.calls) == 1
    assert sorted(message["Subject"] for message in mail()) == [
        'Routines: "Digest" failed',
        'Routines: Notifications are not reaching "alerts"',
    ]


def test_a_one_off_held_by_the_guild_switch_raises_one_item(world, api, guild, agent, endpoint):
    api.routine(agent, at=iso(NINE))
    api.routine(agent, cron="0 9 * * *")
    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": False})

    world.run_for(hours=2)
    [item] = attention(api, guild)
    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": True})
    world.run_for(hours=2)

    assert item["title"] == 'The one-off "Digest" did not run'
    assert "switched off" in item["detail"]
    assert (attention(api, guild), endpoint.calls) == ([item], [])


def test_a_one_off_dropped_before_any_pass_held_it_raises_an_item(world, api, guild, agent):
    api.routine(agent, at=iso(NINE))
    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": False})
    world.clock.advance(hours=2)

    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": True})

    assert topics(api, guild) == ["missed"]


def test_a_skipped_one_off_raises_an_item(world, api, guild, agent):
    api.routine(agent, at=iso(NINE), budget={"runs": 0})

    world.run_until(NINE)

    [item] = attention(api, guild, topic="missed")
    assert "Raise the routine's budget" in item["detail"]


def test_a_routine_whose_channel_has_gone_needs_repair_and_goes_nowhere_else(
    world, api, guild, agent, endpoint, inbox
):
    channel = add_channel(api, guild, inbox)
    add_channel(api, guild, inbox, name="fallback")
    api.patch(f"/api/agents/{agent['id']}", {"default_channel": "fallback"})
    routine = api.routine(agent, cron="0 * * * *", deliver_to=["team"])

    api.delete(f"/api/channels/{channel['id']}")
    world.drain()

    assert api.get(path_of(routine))["health"]["status"] == "needs-repair"
    assert topics(api, guild) == ["repair"]
    world.run_for(hours=2)
    assert [run["reason"] for run in api.runs(guild)] == ["needs-repair"] * 2
    assert (topics(api, guild), endpoint.calls, inbox.calls) == (["repair"], [], [])

    add_channel(api, guild, inbox)
    world.run_for(hours=1)

    assert api.get(path_of(routine))["health"]["status"] == "ok"
    assert (topics(api, guild), len(inbox.calls)) == ([], 1)


def test_a_routine_that_goes_too_long_without_a_success_is_reported_once(
    world, api, guild, agent, endpoint
):
    routine = api.routine(agent, cron="0 * * * *", expect_success_within=9000)
    world.run_for(hours=4)
    api.patch(path_of(routine), {"paused": True})

    world.run_for(seconds=8999)
    assert attention(api, guild) == []
    world.run_for(days=2)

    [item] = attention(api, guild)
    assert item["title"] == '"Digest" has not succeeded for 2 h 30 min'
    assert item["detail"] == "Its last success began at 2027-03-01 12:00 UTC. It is paused."

    api.patch(path_of(routine), {"paused": False})
    endpoint.will(Answer(), BROKEN, BROKEN, BROKEN)
    world.run_for(hours=4)
    assert len(attention(api, guild, topic="overdue")) == 2


def test_a_trigger_that_no_event_ever_woke_is_reported(world, api, guild, agent):
    routine = api.routine(agent, event={"type": "ticket.opened"})
    api.patch(path_of(routine), {"expect_success_within": 3600})

    world.run_for(hours=2)

    [item] = attention(api, guild)
    assert item["detail"] == "It never has. Nothing has woken it in that time."


def test_nothing_is_expected_of_a_routine_that_is_done_gone_or_excused(world, api, guild, agent):
    api.routine(agent, at=iso(NINE), expect_success_within=7200)
    gone, excused = (api.routine(agent, expect_success_within=600) for _ in range(2))
    api.delete(path_of(gone))
    api.patch(path_of(excused), {"expect_success_within": None})

    world.run_for(hours=5)

    assert attention(api, guild) == []
