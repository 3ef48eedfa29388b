import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from shared.engine import events
from shared.store.record import milliseconds
from shared.store.records.events import Arrival, Reservation
from tests.support.api import path_of
from tests.support.endpoint import Answer
from tests.support.engines import both_engines

URGENT = {"type": "ticket.opened", "filter": {"priority": "high"}}


@pytest.fixture
def url(guild):
    return f"/api/guilds/{guild['id']}/events"


def ticket(event_id="t-1", **payload):
    return {"id": event_id, "type": "ticket.opened", "payload": {"priority": "high"} | payload}


def told(run):
    return json.loads(run["message"].removeprefix("Schedule wake-up: "))


def hold(api, agent):
    busy = f"/api/agents/{agent['id']}/busy"
    return f"{busy}/{api.post(busy, {'seconds': 600})['id']}"


@both_engines
def test_a_redelivered_event_gets_the_same_answer_and_no_second_run(world, api, guild, agent, url):
    api.routine(agent, event=URGENT)

    first = api.request("POST", url, ticket(title="Printer on fire"))
    world.drain()
    again = api.request("POST", url, ticket())
    world.drain()

    [run] = api.runs(guild)
    assert (first.status_code, again.status_code) == (202, 202)
    assert first.json() == again.json() == {"runs": [run["id"]]}
    assert (run["status"], run["trigger"]) == ("succeeded", "event")
    assert told(run)["event"] == ticket(title="Printer on fire")


def test_deliveries_at_the_same_moment_make_one_run(world, api, guild, agent, url):
    api.routine(agent, event=URGENT)

    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda _: api.using(api.token).post(url, ticket()), range(8)))

    [run] = api.runs(guild)
    assert answers == [{"runs": [run["id"]]}] * 8


def test_an_unmatched_event_is_listed_without_its_payload(world, api, guild, agent, url):
    routine = api.routine(agent, event=URGENT)

    assert api.post(url, ticket(priority="low-and-private")) == {"runs": []}
    api.post(url, {"id": 7, "type": "other"})

    assert api.runs(guild) == []
    assert {each["event_id"]: each["reason"] for each in api.items(url)} == {
        "t-1": "filter",
        "7": "no-trigger",
    }
    [listed] = api.items(url, schedule_id=routine["id"])
    assert listed["triggers"][0]["key"] == "priority"
    stored = [
        each for kind in (Arrival, Reservation) for each in world.store.query(kind, guild["id"])
    ]
    assert len(stored) == 4
    assert "private" not in repr(stored)


def test_an_event_sees_a_trigger_as_it_was_last_edited(api, agent, url):
    assert api.post(url, ticket("before")) == {"runs": []}
    routine = api.routine(agent, event=URGENT)
    assert len(api.post(url, ticket("made"))["runs"]) == 1
    api.patch(path_of(routine), {"event": {"type": "ticket.closed"}})
    assert api.post(url, ticket("edited")) == {"runs": []}
    api.patch(path_of(routine), {"event": {"type": "ticket.*"}})
    assert len(api.post(url, ticket("widened"))["runs"]) == 1
    api.delete(path_of(routine))
    assert api.post(url, ticket("deleted")) == {"runs": []}


def test_each_connection_has_its_own_triggers_and_ids(api, agent, url):
    api.routine(agent, event=URGENT | {"connection": "Desk"})
    api.routine(agent, event=URGENT)

    counts = [
        len(api.post(url, ticket() | {"connection": name})["runs"])
        for name in (None, "desk", "shop")
    ]

    assert counts == [1, 2, 1]


def test_a_full_queue_turns_an_event_away_for_that_trigger_alone(
    world, api, guild, agent, endpoint, url
):
    api.routine(agent, event=URGENT)
    held = hold(api, agent)
    for number in range(100):
        world.clock.advance(milliseconds=1)
        api.post(url, ticket(f"t-{number}"))
    api.refused(429, "POST", url, ticket("alone"))
    api.routine(api.agent(guild, name="Idle"), event=URGENT)
    world.clock.advance(milliseconds=1)

    refusal = api.refused(429, "POST", url, ticket("late"))

    assert (refusal["code"], len(refusal["runs"])) == ("queue-full", 1)
    assert {each["event_id"] for each in api.items(url, reason="queue-full")} == {"alone", "late"}
    assert api.refused(429, "POST", url, ticket("late"))["runs"] == refusal["runs"]
    assert len(api.runs(guild)) == 101
    assert len(api.post(url, ticket("t-0"))["runs"]) == 1
    api.delete(held)
    world.drain()
    served = [told(call.data)["event"]["id"] for call in endpoint.calls]
    assert served == [f"t-{number}" for number in range(100)]
    early, owed = api.post(url, ticket("late"))["runs"]
    assert [early] == refusal["runs"]
    assert api.post(url, ticket("late"))["runs"] == [early, owed]
    assert len(api.runs(guild)) == 102
    assert len(api.post(url, ticket("alone"))["runs"]) == 2


@pytest.mark.parametrize("reason", ["paused", "guild-off", "agent-archived"])
def test_an_event_for_a_stopped_routine_is_listed_and_never_replayed(
    world, api, guild, agent, url, reason
):
    routine = api.routine(agent, event=URGENT)
    switch = {
        "paused": lambda on: api.patch(path_of(routine), {"paused": not on}),
        "guild-off": lambda on: api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": on}),
        "agent-archived": lambda on: api.patch(f"/api/agents/{agent['id']}", {"archived": not on}),
    }[reason]

    switch(False)
    api.post(url, ticket())
    switch(True)
    world.run_for(minutes=5)

    assert api.runs(guild) == []
    assert [each["reason"] for each in api.items(url)] == [reason]


def test_a_pause_stops_the_events_that_were_waiting(world, api, guild, agent, endpoint, url):
    routine, held = api.routine(agent, event=URGENT), hold(api, agent)
    api.post(url, ticket())

    api.patch(path_of(routine), {"paused": True})
    api.delete(held)
    world.drain()

    assert [(run["status"], run["reason"]) for run in api.runs(guild)] == [("cancelled", "paused")]
    assert endpoint.calls == []


def test_a_large_event_reaches_many_triggers_despite_a_crash(world, api, guild, url, monkeypatch):
    agent = api.agent(guild)
    for number in range(30):
        api.routine(agent, event=URGENT, description=f"Trigger {number}")
    with monkeypatch.context() as crashed:
        crashed.setattr(events, "fan_out", lambda *_: None)
        promised = api.post(url, ticket(body="x" * 260_000))["runs"]
    assert len(api.runs(guild)) < 30

    world.run_for(minutes=3)

    assert {run["id"] for run in api.runs(guild, status="succeeded")} == set(promised)
    assert len(promised) == 30


def test_a_trial_names_the_key_that_failed_and_starts_nothing(api, guild, agent, url):
    api.routine(agent, event={"type": "ticket.opened", "filter": {"by": {"vip": True}}})
    viewer = api.acting_as(guild, "viewer")

    [wrong] = viewer.post(f"{url}/try", ticket(by={"vip": 1}))["triggers"]
    [right] = viewer.post(f"{url}/try", ticket(by={"vip": True}))["triggers"]

    assert (wrong["matches"], wrong["key"], wrong["found"]) == (False, "by.vip", 1)
    assert wrong["detail"] == "The filter wants by.vip to be true, and the payload has 1."
    assert (right["matches"], right["would_run"]) == (True, True)
    assert api.runs(guild) == api.items(url) == []


def test_only_the_guilds_operators_send_events(api, guild, agent, url):
    api.acting_as(guild, "viewer").refused(403, "POST", url, ticket())
    api.acting_as(guild, "agent", agent_id=agent["id"]).refused(403, "POST", url, ticket())
    stranger = api.acting_as(api.guild("Other"), "operator")
    stranger.refused(404, "POST", url, ticket())
    stranger.refused(404, "GET", url)


def test_one_routine_follows_another(world, api, guild, agent, endpoint):
    api.routine(agent, name="gather")
    after = {"type": "run.succeeded", "filter": {"routine": "gather"}}
    api.routine(agent, name="publish", event=after)
    api.routine(agent, name="alarm", event={"type": "run.failed"})
    endpoint.will(Answer(body="Three tickets"))

    world.run_for(hours=2)

    runs = {run["description"]: run for run in api.runs(guild)}
    assert {name: run["status"] for name, run in runs.items()} == {
        "gather": "succeeded",
        "publish": "succeeded",
    }
    payload = told(runs["publish"])["event"]["payload"]
    assert (payload["run_id"], payload["output"]) == (runs["gather"]["id"], "Three tickets")


def test_routines_that_follow_each_other_stop_at_the_limit(world, api, guild, agent, url):
    api.routine(agent, name="start", event=URGENT)
    api.routine(agent, name="ping", event={"type": "run.*"})
    api.routine(agent, name="pong", event={"type": "run.*", "filter": {"routine": "ping"}})

    api.post(url, ticket())
    world.drain()

    names = sorted(run["description"] for run in api.runs(guild))
    assert names == ["ping"] * 3 + ["pong"] * 2 + ["start"]
    assert len(api.items(url, reason="too-deep")) == 1


def test_no_sender_can_pass_for_the_outcome_of_a_run(api, agent, url):
    api.routine(agent, event={"type": "run.succeeded"})
    forged = {"id": "1", "type": "run.succeeded"}

    assert api.refused(422, "POST", url, forged)["field"] == "type"
    assert api.post(url, forged | {"connection": "desk"}) == {"runs": []}


def test_a_guild_with_no_follower_reports_no_outcomes(world, api, agent, url):
    api.routine(agent, event=URGENT)
    api.post(url, ticket())

    world.fire(world.invokes.popleft())

    due = world.table.due(milliseconds(world.clock.now()), 100)
    assert api.items(url)[0]["reason"] is None
    assert "run_ended" not in {each.key.kind for each in due}
