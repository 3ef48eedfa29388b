import json
import subprocess
import sys
from datetime import timedelta

import pytest

from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.endpoint import Answer
from tests.support.engines import both_engines
from tests.support.models import (
    KEY,
    calls,
    calls_each,
    last_said,
    model_runner,
    says,
    tools_offered,
)


@pytest.fixture
def agent(api, guild, endpoint):
    return api.agent(guild, model_runner(endpoint), system_prompt="Be brief.", memory_enabled=True)


def transcript(api, run):
    return [(s["role"], s["text"]) for s in api.items(f"/api/runs/{run['id']}/transcript", limit=2)]


@both_engines
def test_a_run_is_the_prompt_the_memory_and_one_message(world, api, guild, agent, endpoint):
    api.routine(agent)
    endpoint.will(calls("update_memory", text="Up to ticket 7."), says("One"), says("Two"))

    world.run_until(NINE + timedelta(days=1))

    monday, tuesday = api.runs(guild)
    system, user = endpoint.calls[2].json["messages"]
    assert system["content"].startswith("Be brief.")
    assert system["content"].endswith("Up to ticket 7.")
    assert user == {"role": "user", "content": tuesday["message"]}
    assert tools_offered(endpoint.calls[0]) == ["update_memory"]
    assert transcript(api, monday)[2:] == [
        ("assistant", ""),
        ("tool", "Saved."),
        ("assistant", "One"),
    ]


def test_with_memory_off_there_is_none_to_see_or_update(api, guild, endpoint, wake):
    agent = api.agent(guild, model_runner(endpoint))
    endpoint.will(calls("update_memory", text="Mine"), says("Done"))

    wake(api.routine(agent))

    assert [message["role"] for message in endpoint.calls[0].json["messages"]] == ["user"]
    assert "no such tool" in last_said(endpoint.calls[1])
    assert api.get(f"/api/agents/{agent['id']}/memory")["text"] == ""


@pytest.mark.parametrize(
    ("arguments", "told"),
    [("{not json", "one JSON object"), ("[1]", "one JSON object"), ("{}", "the string `text`")],
)
def test_bad_arguments_go_back_to_the_model(api, agent, endpoint, wake, arguments, told):
    endpoint.will(calls_each(("update_memory", arguments)), says("Sorry"))

    assert wake(api.routine(agent))["output"] == "Sorry"
    assert told in last_said(endpoint.calls[1])


@pytest.mark.parametrize(
    "text",
    ["half \ud83d", "nul \0", "line\u2028break\n", '😀"\\' * 45_000],
    ids=["half", "nul", "breaks", "long"],
)
def test_any_text_survives_the_transcript(api, agent, endpoint, wake, text):
    endpoint.will(says(text))

    run = wake(api.routine(agent))

    kept = text.replace("\ud83d", "?").replace("\0", "\ufffd").strip()
    assert run["status"] == "succeeded", run["detail"]
    assert transcript(api, run)[-1] == ("assistant", kept)


@pytest.mark.parametrize(
    ("limit", "steps"), [({"max_steps": 3}, 3), ({"max_tokens": 2000}, 2), ({}, 25)]
)
def test_a_model_that_never_finishes_is_stopped(api, guild, endpoint, wake, limit, steps):
    endpoint.usual = calls("update_memory", text="Again")
    agent = api.agent(guild, model_runner(endpoint, **limit), memory_enabled=True)

    run = wake(api.routine(agent))

    assert (run["reason"], len(endpoint.calls)) == ("usage-limit", steps)
    assert next(iter(limit), "max_steps") in run["detail"]
    assert run["usage"]["input_tokens"] == 1000 * steps


def test_a_reply_that_was_cut_off_is_no_success(api, agent, endpoint, wake):
    endpoint.will(says("The first half", finish="length"))

    run = wake(api.routine(agent))

    assert (run["reason"], run["output"]) == ("usage-limit", "The first half")


def test_a_long_run_goes_on_in_new_invocations(world, api, guild, agent, endpoint):
    def slowly(answer):
        def answering(call):
            world.clock.advance(minutes=4)
            return answer

        return answering

    invocations = []
    world.fire = lambda event, fire=world.fire: (
        fire(event),
        invocations.append(len(endpoint.calls)),
    )
    api.routine(agent, time_limit=3600)
    endpoint.will(
        *[slowly(calls("update_memory", text=f"Step {n}")) for n in range(7)], says("End")
    )

    world.run_until(NINE + timedelta(hours=1))

    [run] = api.runs(guild)
    assert (run["status"], run["attempt"], run["attempts"]) == ("succeeded", 1, [])
    assert sorted(set(invocations) - {0}) == [3, 6, 8]
    assert run["usage"]["input_tokens"] == 8000
    assert len(endpoint.calls[-1].json["messages"]) == 2 + 2 * 7


def test_a_429_midway_repeats_no_earlier_step(world, api, guild, agent, endpoint):
    api.routine(agent)
    endpoint.will(calls("update_memory", text="Once"), Answer(429, {}), says("Done"))

    world.run_until(NINE + timedelta(minutes=1))

    assert api.runs(guild)[0]["output"] == "Done"
    assert endpoint.calls[1].json == endpoint.calls[2].json


def test_a_cancelled_run_takes_no_further_step_and_keeps_its_spend(
    api, guild, agent, endpoint, wake
):
    def cancelling(call):
        api.post(f"/api/runs/{api.runs(guild)[0]['id']}/cancel")
        return calls("update_memory", text="Too late")

    endpoint.will(calls("update_memory", text="In time"), cancelling)

    run = wake(api.routine(agent))

    assert (run["status"], run["usage"]["input_tokens"]) == ("cancelled", 1000)
    assert api.get(f"/api/agents/{agent['id']}/memory")["text"] == "In time"


def test_an_operator_resumes_a_finished_run(world, api, guild, agent, endpoint, wake):
    routine = api.routine(agent)
    endpoint.will(says("The digest"), says("Shorter"), says("In French"))
    first = wake(routine)
    before = api.get(path_of(routine))

    second = api.post(f"/api/runs/{first['id']}/resume", {"message": "Shorten it."})
    api.refused(409, "POST", f"/api/runs/{second['id']}/resume", {"message": "Too soon."})
    world.drain()
    third = api.post(f"/api/runs/{second['id']}/resume", {"message": "Translate it."})
    world.drain()

    said = [message["content"] for message in endpoint.calls[2].json["messages"][1:]]
    assert said == [first["message"], "The digest", "Shorten it.", "Shorter", "Translate it."]
    third = api.get(f"/api/runs/{third['id']}")
    assert (third["trigger"], third["output"]) == ("resume", "In French")
    assert third["parent_run_id"] == second["id"]
    assert api.get(f"/api/runs/{first['id']}") == first
    assert api.get(path_of(routine)) == before
    for role, more in (("viewer", {}), ("agent", {"agent_id": agent["id"]})):
        other = api.acting_as(guild, role, **more)
        other.refused(403, "POST", f"/api/runs/{first['id']}/resume", {"message": "Go on."})


def test_resuming_answers_the_calls_that_were_left_open(world, api, guild, endpoint, wake):
    agent = api.agent(guild, model_runner(endpoint, max_steps=1))
    endpoint.will(calls("search"), says("Done"))

    api.post(f"/api/runs/{wake(api.routine(agent))['id']}/resume", {"message": "Go on."})
    world.drain()

    _, _, result, asked = endpoint.calls[1].json["messages"]
    assert (result["tool_call_id"], asked["content"]) == ("call_0", "Go on.")
    assert "before this call was made" in result["content"]


def test_a_routine_may_choose_another_model_of_the_same_provider(api, guild, agent, endpoint, wake):
    endpoint.will(says("Done"))

    wake(api.routine(agent, model="llama3.2:1b"))

    assert endpoint.calls[0].json["model"] == "llama3.2:1b"
    body = {"cron": "0 9 * * *", "description": "D", "instruction": "I", "model": "anthropic:x"}
    refusal = api.refused(422, "POST", f"/api/agents/{agent['id']}/schedules", body)
    assert "cannot reach anthropic:x" in refusal["detail"]


def test_a_key_stays_through_an_edit_but_follows_no_new_address(api, guild, endpoint, wake):
    agent = api.agent(guild, model_runner(endpoint, api_key=f" {KEY}\n"))
    routine, path = api.routine(agent), f"/api/agents/{agent['id']}"
    endpoint.usual = says("Done")
    moved = {"base_url": f"{endpoint.url}/other"}

    api.patch(path, {"runner": agent["runner"] | {"max_steps": 5}})
    wake(routine)
    api.refused(422, "PATCH", path, {"runner": agent["runner"] | moved})
    api.patch(path, {"runner": model_runner(endpoint, **moved)})
    wake(routine)

    assert [KEY in call.headers["authorization"] for call in endpoint.calls] == [True, False]


def test_an_agent_with_no_key_needs_repair(api, guild):
    routine = api.routine(
        api.agent(guild, {"kind": "model", "model": "anthropic:claude-haiku-4-5"})
    )

    assert routine["health"]["status"] == "needs-repair"
    assert "api_key" in routine["health"]["detail"]


@pytest.mark.parametrize(
    ("runner", "cure"),
    [
        ({"model": "gpt-4o"}, "openai:NAME"),
        ({"model": "openai:"}, "openai:NAME"),
        ({"model": "bedrock:x", "base_url": "http://127.0.0.1:1"}, "Remove base_url"),
        ({"model": "bedrock:x", "region": "example.com/"}, "us-east-1"),
        ({"model": "openai:x", "api_key": f"Bearer {KEY}"}, "key alone"),
        ({"model": "openai:x", "mcp_servers": {"a__b": {"url": "http://127.0.0.1:1"}}}, "letters"),
    ],
)
def test_a_runner_that_cannot_work_is_refused(api, guild, runner, cure):
    body = {"name": "Scribe", "runner": {"kind": "model", **runner}}

    refusal = api.refused(422, "POST", f"/api/guilds/{guild['id']}/agents", body)

    assert cure in refusal["detail"]
    assert KEY not in json.dumps(refusal)


def test_a_webhook_run_imports_no_model_library(tmp_path):
    script = """
import sys
from pathlib import Path
from shared.store.sqlite import SqliteTable
from tests.support.clock import NINE
from tests.support.endpoint import Endpoint
from tests.support.world import World
world = World(SqliteTable(Path(sys.argv[1])))
guild = world.api.guild()
world.api.routine(world.api.agent(guild, Endpoint().runner()))
world.run_until(NINE)
heavy = {"pydantic_ai", "genai_prices", "openai", "anthropic", "mcp", "httpx2", "anyio"}
print(world.api.runs(guild)[0]["status"], heavy & sys.modules.keys())
"""
    ran = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "table"], capture_output=True, text=True
    )

    assert ran.stdout.splitlines()[-1] == "succeeded set()", ran.stderr


def test_a_chat_has_its_history_and_the_schedule_tools(world, api, guild, agent, endpoint):
    chat = api.post(f"/api/guilds/{guild['id']}/chats", {"agent_ids": [agent["id"]]})
    asked = {"cron": "0 9 * * 1", "description": "Stand-up", "instruction": "Remind them."}
    endpoint.will(says("Hello"), calls("schedule_create_cron", **asked), says("Set"), says("Up!"))

    for text in ("Hi", "Remind me every Monday at 9"):
        api.post(f"/api/chats/{chat['id']}/messages", {"text": text})
        world.drain()
    world.run_until(NINE)

    said = [message["content"] for message in endpoint.calls[1].json["messages"][1:]]
    assert said == ["Hi", "Hello", "Remind me every Monday at 9"]
    assert tools_offered(endpoint.calls[3]) == ["update_memory"]
    posted = {message["text"] for message in api.items(f"/api/chats/{chat['id']}/messages")}
    assert {"Set", "Up!"} <= posted
