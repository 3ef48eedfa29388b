from datetime import timedelta

import pytest

from shared.engine.closing import Result, failed
from shared.rules.runs import Reason, Status
from shared.store.records.notices import Activity
from shared.store.table import size_of
from shared.store.transaction import Transaction
from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.endpoint import Answer
from tests.support.engines import both_engines
from tests.support.meter import MeteredTable
from tests.support.staging import claim, invoke_for, start
from tests.support.telling import (
    BROKEN,
    activity,
    add_channel,
    attention,
    costing,
    is_signed,
    notify,
    row_of,
    topics,
)
from tests.support.world import World

HOURLY = "0 * * * *"


@both_engines
def test_an_announcing_routine_makes_one_entry_and_one_notification_for_each_run(
    world, api, guild, agent, endpoint, inbox
):
    channel = notify(api, guild, inbox)
    api.routine(agent, cron=HOURLY, announce=True)
    endpoint.will(lambda _: world.clock.advance(seconds=75) or costing(0.25))

    world.run_until(NINE + timedelta(minutes=5))

    [run], [entry], [call] = api.runs(guild), activity(api, guild), inbox.calls
    assert entry["title"] == '"Digest" succeeded'
    assert entry["detail"] == 'Agent "Scribe" took 1 min 15 s. Cost: $0.25.'
    assert (entry["duration_ms"], entry["cost_usd"]) == (75_000, 0.25)
    assert run["id"] in entry["url"]
    assert entry["delivery"]["status"] == "delivered"
    assert call.json["type"] == "guild.activity"
    assert {name: call.data[name] for name in ("id", "title", "url")}.items() <= entry.items()
    assert is_signed(call, channel["signing_secret"])
    assert attention(api, guild) == []


def test_a_cost_that_nobody_reported_is_not_called_zero(world, api, guild, agent):
    api.routine(agent)

    world.run_until(NINE)

    [entry] = activity(api, guild)
    assert entry["cost_usd"] is None
    assert entry["detail"].endswith("Cost: not measured.")


def test_by_default_only_a_rare_routine_with_no_channel_announces(world, api, guild, agent, inbox):
    add_channel(api, guild, inbox)
    daily = api.routine(agent)
    api.routine(agent, cron=HOURLY)
    api.routine(agent, deliver_to=["team"])

    world.run_until(NINE)

    assert len(api.runs(guild, status="succeeded")) == 3
    assert [entry["schedule_id"] for entry in activity(api, guild)] == [daily["id"]]


@pytest.mark.parametrize(("announce", "sent"), [(None, 0), (True, 1)])
def test_a_silent_run_pings_nobody_unless_that_was_asked_for(
    world, api, guild, agent, endpoint, inbox, announce, sent
):
    notify(api, guild, inbox)
    api.routine(agent, announce=announce)
    endpoint.will(Answer(body="[SILENT]"))

    world.run_until(NINE)

    assert (len(activity(api, guild)), len(inbox.calls)) == (1, sent)


def test_a_routine_that_does_not_announce_still_does_at_its_second_failure(
    world, api, guild, agent, endpoint
):
    api.routine(agent, cron=HOURLY, announce=False)
    endpoint.will(BROKEN, Answer(), BROKEN, BROKEN)

    world.run_for(hours=3)
    assert attention(api, guild) == []
    world.run_for(hours=1)

    [item] = attention(api, guild)
    assert item["title"] == '"Digest" failed 2 times in a row'
    assert "The database is down." in item["detail"]
    assert item["run_id"] == api.runs(guild)[-1]["id"]


@pytest.mark.parametrize(
    "timing", [{"cron": "0 9 * * 1"}, {"cron": "0 9 * * *"}, {"at": iso(NINE)}]
)
def test_the_first_failure_of_a_rare_routine_is_announced(
    world, api, guild, agent, endpoint, inbox, timing
):
    notify(api, guild, inbox, "slack")
    api.routine(agent, announce=False, **timing)
    endpoint.will(BROKEN)

    world.run_until(NINE)

    assert topics(api, guild) == ["failure"]
    [call] = inbox.calls
    assert call.json["text"].startswith('*"Digest" failed*\nThe agent answered 500.')


def test_a_crash_of_ours_is_announced_but_pauses_nothing(world, api, guild, agent):
    routine = api.routine(agent, auto_pause_after=1)
    world.clock.set(NINE)
    start(world, routine)

    world.run_for(minutes=2)

    assert topics(api, guild) == ["failure"]
    assert not api.get(path_of(routine))["paused"]


def test_past_twenty_a_day_announcements_come_as_hourly_summaries(
    world, api, guild, agent, endpoint
):
    routine = api.routine(agent, cron="*/5 8-10 * * *", announce=True)
    endpoint.usual = costing(0.01)

    world.run_for(minutes=100)
    assert not row_of(api, routine, guild)["announcements_rolled_up"]
    world.run_for(minutes=30)
    assert row_of(api, routine, guild)["announcements_rolled_up"]
    endpoint.will(BROKEN)
    world.run_for(hours=2)

    *single, summary = activity(api, guild)
    assert [entry["topic"] for entry in single] == ["success"] * 20
    [troubled] = attention(api, guild)
    assert summary["title"] == '"Digest" this hour: 3 succeeded, 0 failed'
    assert summary["cost_usd"] == 0.03
    assert troubled["title"] == '"Digest" this hour: 11 succeeded, 1 failed'
    assert "The database is down." in troubled["detail"]
    assert len(api.runs(guild)) == 20 + 3 + 12

    world.run_until(NINE + timedelta(hours=23))
    assert activity(api, guild)[-1]["topic"] == "success"
    assert not row_of(api, routine, guild)["announcements_rolled_up"]


@both_engines
def test_five_failures_in_a_row_pause_a_routine_and_say_why(
    world, api, guild, agent, endpoint, inbox
):
    notify(api, guild, inbox)
    routine = api.routine(agent, cron=HOURLY, announce=False)
    endpoint.usual = BROKEN

    world.run_for(hours=8)

    assert len(endpoint.calls) == 5
    assert api.get(path_of(routine))["paused_by"] == "failures"
    assert topics(api, guild) == ["failure"] * 3 + ["auto-pause"]
    told = inbox.calls[-1].data
    assert told["title"] == '"Digest" was paused after 5 failures in a row'
    assert "Last error: The agent answered 500. The database is down." in told["detail"]
    change = api.items(f"/api/guilds/{guild['id']}/changes")[0]
    assert (change["action"], change["actor"]["kind"]) == ("paused", "system")
    assert change["summary"] == 'Paused "Digest" after 5 failures in a row'


def test_a_resume_after_an_auto_pause_counts_failures_from_zero(world, api, guild, agent, endpoint):
    routine = api.routine(agent, cron=HOURLY, auto_pause_after=2)
    endpoint.usual = BROKEN
    world.run_for(hours=2)
    assert row_of(api, routine, guild)["failures"] == 2

    api.patch(path_of(routine), {"paused": False})

    assert row_of(api, routine, guild)["failures"] == 0
    world.run_for(hours=1)
    assert not api.get(path_of(routine))["paused"]
    world.run_for(hours=1)
    assert api.get(path_of(routine))["paused"]


def test_zero_never_pauses(world, api, guild, agent, endpoint):
    routine = api.routine(agent, cron=HOURLY, auto_pause_after=0)
    endpoint.usual = BROKEN

    world.run_for(hours=7)

    assert len(endpoint.calls) == 7
    assert not api.get(path_of(routine))["paused"]


def test_an_auto_pause_keeps_an_edit_made_during_the_run(world, api, agent, endpoint):
    routine = api.routine(agent, auto_pause_after=1)

    def edit_and_fail(_):
        api.patch(path_of(routine), {"instruction": "Write it better."})
        return BROKEN

    endpoint.will(edit_and_fail)

    world.run_until(NINE)

    after = api.get(path_of(routine))
    assert (after["paused_by"], after["instruction"]) == ("failures", "Write it better.")


@pytest.mark.parametrize(
    "result",
    [Result(Status.SUCCEEDED, output="Hello", cost_usd=9), failed(Reason.AGENT_ERROR, "No.")],
)
def test_runs_that_end_together_write_no_item_in_common(world, api, inbox, result):
    guild = api.guild(budget={"usd": 100})
    notify(api, guild, inbox)
    options = {"auto_pause_after": 1, "announce": True, "deliver_to": ["alerts"]}
    routines = [api.routine(api.agent(guild, name=f"A{n}"), **options) for n in range(45)]
    world.clock.set(NINE)
    wakes = [start(world, routine) for routine in routines]
    transactions = [Transaction() for _ in wakes]

    for tx, wake in zip(transactions, wakes, strict=True):
        result.apply(tx, wake.scene, wake.run, NINE)

    keys = [key for tx in transactions for key in tx.actions]
    assert len(keys) == len(set(keys))
    assert all(world.rt.commit_each(transactions))
    world.drain()
    changes = api.items(f"/api/guilds/{guild['id']}/changes")
    paused = [change for change in changes if change["action"] == "paused"]
    assert len(paused) == (45 if result.status is Status.FAILED else 0)
    assert [int(change["id"]) for change in changes] == list(range(len(changes), 0, -1))


def test_an_announcement_adds_two_write_units_and_no_request(table):
    world, bills = World(MeteredTable(table)), {}
    agent = world.api.agent(world.api.guild())
    routines = {on: world.api.routine(agent, announce=on) for on in (False, True)}
    world.run_until(NINE)
    world.clock.advance(days=1)

    for on, routine in routines.items():
        with world.table.billing() as bills[on]:
            world.fire(invoke_for(claim(world, routine)))

    assert bills[True].requests == bills[False].requests
    assert bills[True].write_units == bills[False].write_units + 2
    assert not world.invokes


def test_an_activity_entry_is_one_write_unit_whatever_the_names(world, api, guild, endpoint):
    api.routine(api.agent(guild, endpoint.runner(), name="語" * 200), description="🙂" * 400)
    endpoint.will(costing(0.123456))

    world.run_until(NINE)

    [entry] = world.store.query(Activity, guild["id"])
    assert size_of(entry.to_item("version")) <= 1024


def test_a_runners_secret_never_shows_in_an_announcement(world, api, guild, endpoint, inbox):
    notify(api, guild, inbox)
    key = "sk-live-0123456789abcdef"
    api.routine(api.agent(guild, endpoint.runner(headers={"Authorization": f"Bearer {key}"})))
    endpoint.will(Answer(401, f"Bad key {key}"))

    world.run_until(NINE)

    [item], [call] = attention(api, guild), inbox.calls
    assert "Bad key" in item["detail"]
    assert key not in str(item) + call.body.decode()
