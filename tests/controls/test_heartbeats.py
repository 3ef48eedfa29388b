import json

import pytest

from shared.rules.overlaps import likeness
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.staging import claim, invoke_for, outcomes

HOURLY = {"cron": "0 * * * *"}
INBOX = "Read the shared inbox and triage unread messages."


@pytest.fixture
def path(agent):
    return f"/api/agents/{agent['id']}/heartbeat"


def overlaps(api, agent):
    return api.get(f"/api/agents/{agent['id']}/overlaps")


def test_a_heartbeat_wakes_its_agent_with_no_instruction(world, api, guild, path, endpoint):
    heartbeat = api.put(path, HOURLY)
    world.run_until(NINE)

    [call] = endpoint.calls
    message = json.loads(call.data["message"].removeprefix("Schedule wake-up: "))
    assert (call.data["schedule_id"], call.data["source"]) == (heartbeat["id"], "heartbeat")
    assert (message["instruction"], "HEARTBEAT_OK" in message["heartbeat"]) == ("", True)
    assert not api.runs(guild)[0]["announce"]


def test_an_agent_has_one(api, agent, path):
    api.refused(404, "GET", path)
    first = api.put(path, HOURLY | {"time_limit": 300})

    second = api.put(path, {"when": "every 30 minutes"})

    assert (second["id"], second["time_limit"]) == (first["id"], 300)
    assert len(api.get(f"/api/agents/{agent['id']}/schedules")) == 1
    api.delete(path)
    api.refused(404, "GET", path)


def test_its_pause_keeps_its_cadence_and_stops_nothing_else(world, api, guild, agent, path):
    heartbeat, routine = api.put(path, HOURLY), api.routine(agent)

    api.put(path, {"paused": True})
    world.run_until(NINE)
    resumed = api.put(path, {"paused": False})
    world.run_for(hours=1)

    assert resumed["cron"] == HOURLY["cron"]
    assert [run["schedule_id"] for run in api.runs(guild)] == [routine["id"], heartbeat["id"]]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"cron": "*/4 * * * *"}, "too-frequent"),
        ({"every": 299}, "too-frequent"),
        ({"instruction": "Look around."}, "invalid"),
        ({"when": "in 2 hours"}, "invalid"),
        ({"event": {"type": "ticket.opened"}}, "invalid"),
    ],
)
def test_what_is_no_heartbeat_is_refused_by_every_route(api, path, body, code):
    given = HOURLY | body if "instruction" in body else body
    assert api.refused(422, "PUT", path, given)["code"] == code

    assert api.refused(422, "PATCH", path_of(api.put(path, HOURLY)), body)["code"] == code


def test_it_is_neither_duplicated_nor_reassigned(api, guild, path):
    heartbeat, target = api.put(path, HOURLY), {"agent_id": api.agent(guild)["id"]}

    copied = api.refused(409, "POST", f"{path_of(heartbeat)}/duplicate")
    moved = api.refused(409, "POST", f"{path_of(heartbeat)}/reassign", target)

    assert copied["code"] == moved["code"] == "not-authored"


def test_a_new_one_does_not_revive_the_run_of_a_deleted_one(world, api, guild, path):
    heartbeat = api.put(path, HOURLY)
    world.clock.set(NINE)
    run = claim(world, heartbeat)
    world.clock.advance(seconds=1)

    api.delete(path)
    api.put(path, HOURLY)
    world.fire(invoke_for(run))

    assert outcomes(api, guild) == [("cancelled", "paused")]


def test_a_tight_one_warns_only_beside_a_routine(api, agent, path):
    assert api.put(path, {"cron": "*/5 * * * *"})["crowding"] is None
    routine = api.routine(agent)
    assert "288 times a day" in api.get(path)["crowding"]
    assert api.put(path, {"every": 899})["crowding"]
    assert api.put(path, {"every": 900})["crowding"] is None

    api.patch(path_of(routine), {"paused": True})
    assert api.put(path, {"every": 300})["crowding"] is None


@pytest.mark.parametrize(
    ("timing", "times"),
    [
        ({"cron": "*/30 * * * *"}, 168),
        ({"cron": "0 9 * * 2,4"}, 2),
        ({"cron": "0 9 * * 2"}, None),
        ({"cron": "1 * * * *"}, None),
        ({"cron": "0 9 * * *", "max_runs": 3}, 3),
        ({"cron": "0 9 * * *", "paused": True}, None),
        ({"cron": "0 9 * * *", "timezone": "Asia/Kolkata"}, None),
        ({"every": 86_400, "starts_at": "2027-03-01T09:00:40Z"}, 7),
    ],
)
def test_firing_in_the_same_minute_twice_a_week_warns(api, agent, path, timing, times):
    api.routine(agent, **timing)

    found = api.put(path, HOURLY)["overlaps"]

    assert [each["coincidences"] for each in found] == ([times] if times else [])
    assert all(f"{times} times" in each["detail"] for each in found)


def test_an_instruction_like_one_of_the_agents_duties_warns(api, agent, path):
    prompt = "You help the support team, politely and briefly.\n- Triage each message in the inbox"
    api.patch(f"/api/agents/{agent['id']}", {"system_prompt": prompt})
    routine = api.routine(agent, name="Inbox scan", instruction=INBOX, cron="7 9 * * *")
    api.routine(agent, instruction="Write the team's weekly sales report.", cron="7 9 * * *")

    [overlap] = api.put(path, HOURLY)["overlaps"]

    assert (overlap["schedule_id"], overlap["name"]) == (routine["id"], "Inbox scan")
    assert overlap["duty"] == {"score": 0.5, "terms": ["inbox", "message", "triage"]}
    assert overlap["coincidences"] is None


@pytest.mark.parametrize(("shared", "warns"), [(7, True), (6, False)])
def test_duties_warn_from_35_in_a_hundred(api, agent, path, shared, warns):
    terms = [f"term{letter}x" for letter in "abcdefghijklmnopqrst"]
    api.patch(f"/api/agents/{agent['id']}", {"system_prompt": " ".join(terms)})
    api.routine(agent, instruction=" ".join(terms[:shared]), cron="7 9 * * *")

    assert bool(api.put(path, HOURLY)["overlaps"]) is warns


def test_case_accents_plurals_and_common_words_do_not_count():
    assert likeness("Review the RÉSUMÉS and inboxes", "review: resume, inbox").score == 1
    assert likeness("Do all of that for them", "Do all of that for them").score == 0


def test_a_dismissal_is_for_one_pair_and_30_days(world, api, agent, path):
    api.put(path, HOURLY)
    dismissed, other = api.routine(agent), api.routine(agent)

    api.post(f"/api/agents/{agent['id']}/overlaps/{dismissed['id']}/dismiss")
    api.patch(path_of(dismissed), {"paused": True})
    api.patch(path_of(dismissed), {"paused": False})

    world.clock.advance(days=30, seconds=-1)
    assert [each["schedule_id"] for each in overlaps(api, agent)] == [other["id"]]
    world.clock.advance(seconds=1)
    assert len(overlaps(api, agent)) == 2


@pytest.mark.parametrize("side", ["routine", "heartbeat", "agent"])
def test_an_edit_of_either_side_brings_the_warning_back(api, agent, path, side):
    heartbeat, routine = api.put(path, HOURLY), api.routine(agent)
    api.post(f"/api/agents/{agent['id']}/overlaps/{routine['id']}/dismiss")
    assert overlaps(api, agent) == []

    edits = {
        "routine": (path_of(routine), {"instruction": INBOX}),
        "heartbeat": (path_of(heartbeat), {"cron": "*/30 * * * *"}),
        "agent": (f"/api/agents/{agent['id']}", {"system_prompt": INBOX}),
    }
    api.patch(*edits[side])

    assert len(overlaps(api, agent)) == 1
