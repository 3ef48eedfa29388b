from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import patch

import pytest

from shared.rules.errors import Unavailable
from tests.support.api import path_of
from tests.support.clock import NINE, START, iso
from tests.support.engines import both_engines

WINDOW = {"timezone": "Europe/Paris", "start": "09:00", "end": "17:00", "max_wakes": 4}
ROUTINE = {"cron": "0 9 * * *", "description": "Digest", "instruction": "Write the digest."}


def summaries(api, guild):
    changes = api.items(f"/api/guilds/{guild['id']}/changes")
    return [each["summary"] for each in reversed(changes) if each["target_kind"] == "routine"]


def test_a_routine_is_made_listed_and_deleted(api, guild, agent):
    listing = f"/api/agents/{agent['id']}/schedules"
    made = api.request("POST", listing, ROUTINE | {"description": " Morning\n digest "})
    routine = made.json()

    assert made.status_code == 201
    assert routine["id"].startswith("sch_")
    expected = ROUTINE | {
        "description": "Morning digest",
        "agent_id": agent["id"],
        "window": None,
        "paused": False,
        "next_run_at": iso(NINE),
        "last_run_at": None,
        "created_at": iso(START),
        "updated_at": iso(START),
    }
    assert {name: routine[name] for name in expected} == expected
    assert api.get(listing) == [routine]
    assert api.get(f"/api/guilds/{guild['id']}/schedules") == [
        routine | {"guild_routines_enabled": True, "agent": {"id": agent["id"], "name": "Scribe"}}
    ]
    assert api.request("DELETE", path_of(routine)).status_code == 204
    api.refused(404, "GET", path_of(routine))


def test_an_edit_keeps_the_plan_unless_it_changes_the_timing_or_resumes(world, api, agent):
    routine = api.routine(agent, window=WINDOW)
    path = path_of(routine)

    assert api.patch(path, {"instruction": "Shorter."})["next_run_at"] == routine["next_run_at"]
    changed = api.patch(path, {"cron": "0 9 * * *"})
    assert (changed["window"], changed["next_run_at"]) == (None, iso(NINE))
    assert api.patch(path, {"paused": True})["next_run_at"] is None
    world.run_until(NINE + timedelta(hours=1))
    assert api.patch(path, {"paused": False})["next_run_at"] == iso(NINE + timedelta(days=1))


def test_a_run_keeps_the_instruction_it_fired_with(world, api, guild, agent):
    routine = api.routine(agent)
    world.run_until(NINE)

    edited = api.patch(path_of(routine), {"instruction": "Shorter."})

    [run] = api.runs(guild)
    assert run["instruction"] == "Write the digest."
    assert run["instruction_hash"] == routine["instruction_hash"] != edited["instruction_hash"]


def test_every_change_is_logged_in_words_and_a_firing_is_not(world, api, guild, agent):
    operator = api.acting_as(guild, "operator")
    path = path_of(operator.routine(agent))
    world.run_until(NINE)
    operator.patch(path, {"cron": "0 10 * * *", "instruction": "Shorter."})
    operator.patch(path, {"instruction": "Shorter."})
    operator.patch(path, {"paused": True})
    operator.patch(path, {"paused": True})
    operator.patch(path, {"paused": False})
    operator.delete(path)

    assert summaries(api, guild) == [
        'Created "Digest"',
        'Changed the timing and instruction of "Digest"',
        'Paused "Digest"',
        'Resumed "Digest"',
        'Deleted "Digest"',
    ]
    last = api.get(f"/api/guilds/{guild['id']}/changes")["items"][0]
    assert (last["operation"], last["actor"]["name"], last["after"]) == ("delete", "Operator", None)
    assert last["before"]["cron"] == "0 10 * * *"


def test_the_stream_resumes_after_the_last_event(api, guild, agent):
    stream = f"/api/guilds/{guild['id']}/stream"
    first = api.request("GET", stream)
    seen = [line[4:] for line in first.text.splitlines() if line.startswith("id: ")][-1]
    routine = api.routine(agent)

    news = api.request("GET", stream, headers={"Last-Event-ID": seen})

    assert news.headers["Content-Type"].startswith("text/event-stream")
    assert news.text.splitlines()[1:4] == [
        f"id: {int(seen) + 1}",
        "event: agent.routines.changed",
        f'data: {{"agent_id": "{agent["id"]}", "schedule_id": "{routine["id"]}", '
        '"action": "created"}',
    ]


def test_a_repeated_create_makes_one(api, agent):
    listing, once = f"/api/agents/{agent['id']}/schedules", {"Idempotency-Key": "k1"}

    assert api.post(listing, ROUTINE, headers=once) == api.post(listing, ROUTINE, headers=once)
    assert len(api.get(listing)) == 1
    other = api.refused(422, "POST", listing, ROUTINE | {"cron": "0 8 * * *"}, headers=once)
    assert other["code"] == "idempotency-key-reused"


def _answered_503(world, api, listing, body, headers):
    """Returns the write, which has yet to land."""
    late = []

    def delay(commits):
        late.extend(commits)
        raise Unavailable("The table did not answer.")

    with patch.object(world.table, "commit_each", delay):
        api.refused(503, "POST", listing, body, headers=headers)
    return late


@both_engines
def test_a_create_cannot_land_after_its_repeat_was_refused(world, api, agent):
    listing, once = f"/api/agents/{agent['id']}/schedules", {"Idempotency-Key": "k1"}
    one_off = {"description": "Soon", "instruction": "Go.", "at": iso(NINE)}
    late = _answered_503(world, api, listing, one_off, once)
    world.clock.set(NINE + timedelta(seconds=1))

    api.refused(422, "POST", listing, one_off, headers=once)

    assert world.table.commit_each(late) == [False]
    assert api.get(listing) == []
    assert api.post(listing, ROUTINE, headers=once) == api.post(listing, ROUTINE, headers=once)


def test_a_create_that_lands_during_its_repeat_is_not_refused(world, api, agent):
    listing, once = f"/api/agents/{agent['id']}/schedules", {"Idempotency-Key": "k1"}
    one_off = {"description": "Soon", "instruction": "Go.", "at": iso(NINE)}
    late = _answered_503(world, api, listing, one_off, once)
    world.clock.set(NINE + timedelta(seconds=1))
    commit_each = world.table.commit_each

    with patch.object(world.table, "commit_each", lambda new: commit_each(late + new)[1:]):
        made = api.post(listing, one_off, headers=once)

    assert [routine["id"] for routine in api.get(listing)] == [made["id"]]


@both_engines
def test_creates_at_once_neither_pass_the_cap_nor_fail(api, agent, monkeypatch):
    monkeypatch.setattr("shared.engine.edits.MOST_ROUTINES_AN_AGENT", 5)
    # As between Lambda environments, where only the table keeps writers apart.
    monkeypatch.setattr("shared.operations.editing._turns", _Unshared())
    listing = f"/api/agents/{agent['id']}/schedules"

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: api.request("POST", listing, ROUTINE), range(8)))

    assert sorted(reply.status_code for reply in replies) == [201] * 5 + [409] * 3
    assert len(api.get(listing)) == 5


class _Unshared:
    def setdefault(self, _, lock):
        return lock


def test_the_caps_leave_out_finished_one_offs(world, api, guild, agent):
    api.routine(agent, at=iso(START + timedelta(minutes=5)))
    for _ in range(49):
        api.routine(agent)
    listing = f"/api/agents/{agent['id']}/schedules"

    assert "50 routines" in api.refused(409, "POST", listing, ROUTINE)["detail"]
    world.run_for(minutes=6)
    api.routine(agent)


def test_a_guild_has_a_cap_across_its_agents(api, guild, monkeypatch):
    monkeypatch.setattr("shared.engine.edits.MOST_ROUTINES_A_GUILD", 3)
    *agents, last = (api.agent(guild) for _ in range(4))
    for agent in agents:
        api.routine(agent)

    refusal = api.refused(409, "POST", f"/api/agents/{last['id']}/schedules", ROUTINE)

    assert (refusal["code"], refusal["detail"][:16]) == ("limit-reached", "This guild has 3")


def test_the_instruction_limit_says_how_to_raise_it(api, guild, agent):
    long = ROUTINE | {"instruction": "x" * 2001}
    listing = f"/api/agents/{agent['id']}/schedules"

    assert "instruction_limit" in api.refused(422, "POST", listing, long)["detail"]
    api.put(f"/api/guilds/{guild['id']}", {"instruction_limit": 8000})
    api.post(listing, long)


@pytest.mark.parametrize("text", ["日報を書く", "اكتب الملخص", "🎉 é́", "'; DROP TABLE items; --"])
def test_any_text_reaches_the_agent_as_written(world, api, agent, endpoint, text):
    api.routine(agent, description=text, instruction=text)

    world.run_until(NINE)

    assert endpoint.calls[0].data["instruction"] == text


def test_a_query_parameter_left_blank_is_not_given(api, guild):
    assert api.items(f"/api/guilds/{guild['id']}/runs?status=&limit=&agent_id=") == []
