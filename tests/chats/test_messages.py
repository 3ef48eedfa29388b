from datetime import timedelta

import pytest

from shared.store.records.chats import Message
from tests.support.chats import Room, Tools
from tests.support.clock import NINE
from tests.support.endpoint import Answer
from tests.support.engines import both_engines


@pytest.fixture
def room(world, api, guild, agent):
    return Room(world, api.acting_as(guild, "operator", timezone="Europe/Paris"), agent)


def finish(world, call, output="Done."):
    report = {"status": "succeeded", "output": output}
    world.api.using(call.data["callback"]["token"]).post(
        f"/api/runs/{call.data['run_id']}/result", report
    )
    world.drain()


@both_engines
def test_a_message_is_a_run_and_its_output_is_the_answer(api, guild, endpoint, room):
    message = room.say("Hello")

    [run] = api.runs(guild)
    assert room.lines == ["Operator: Hello", "Scribe: Done."]
    assert (run["trigger"], run["chat_id"], [run["id"]]) == ("chat", room.id, message["run_ids"])
    assert endpoint.calls[0].data["message"] == "Hello"
    assert api.get(room.path)["pending_run_ids"] == []


def test_the_agent_is_told_who_asks_and_when(endpoint, room):
    room.say("Hello")

    chat = endpoint.calls[0].data["chat"]
    assert (chat["from"], chat["timezone"], chat["history"]) == ("Operator", "Europe/Paris", [])
    assert "Monday 1 March 2027, 09:00 (Europe/Paris)" in chat["briefing"]


def test_waiting_messages_are_answered_in_order_each_knowing_the_last_answer(world, endpoint, room):
    endpoint.usual = lambda call: Answer(body=f"Re {call.data['message']}")
    for text in ("one", "two", "three"):
        room.write(text)

    world.drain()

    assert [call.data["message"] for call in endpoint.calls] == ["one", "two", "three"]
    assert endpoint.calls[1].data["chat"]["history"] == [
        {"role": "user", "content": "one"},
        {"role": "assistant", "content": "Re one"},
    ]


def test_history_keeps_the_newest_that_fit(endpoint, room):
    for letter in "abcd":
        room.say(letter * 15_000)
    room.say("And?")

    history = endpoint.calls[-1].data["chat"]["history"]
    assert [turn["content"][0] for turn in history if turn["role"] == "user"] == ["b", "c", "d"]


def test_a_routine_waits_for_a_chat_and_a_chat_for_a_routine(world, api, agent, endpoint, room):
    api.routine(agent)
    endpoint.usual = Answer(202)
    world.run_until(NINE - timedelta(minutes=1))
    room.say("First")

    world.run_until(NINE + timedelta(minutes=1))
    assert len(endpoint.calls) == 1
    finish(world, endpoint.calls[0])
    room.say("Second")
    assert len(endpoint.calls) == 2
    finish(world, endpoint.calls[1])

    assert [call.data["trigger"] for call in endpoint.calls] == ["chat", "schedule", "chat"]


def test_chats_go_on_while_the_guilds_routines_are_off(api, guild, room):
    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": False})

    room.say("Hello")

    assert room.lines[-1] == "Scribe: Done."


def test_a_run_that_fails_says_so_in_the_chat(endpoint, room):
    endpoint.will(Answer(500, "Broken"))

    room.say("Hello")

    notice = room.messages[-1]
    assert notice["speaker"] == "notice"
    assert notice["text"] == "Scribe did not answer (agent-error). The agent answered 500. Broken"


def test_a_message_sent_again_under_its_key_is_answered_once(world, api, endpoint, room):
    for _ in range(2):
        api.post(f"{room.path}/messages", {"text": "Hello"}, headers={"Idempotency-Key": "k"})
    world.drain()

    assert (len(room.messages), len(endpoint.calls)) == (2, 1)


def test_a_long_answer_is_cut_in_the_chat_and_whole_on_its_run(api, guild, endpoint, room):
    endpoint.will(Answer(body="x" * 40_000))

    room.say("Hello")

    answer = room.messages[-1]
    assert (len(answer["text"]), answer["truncated"]) == (32_000, True)
    assert len(api.runs(guild)[0]["output"]) == 40_000


def test_messages_are_paged_and_can_be_followed(api, room):
    room.say("one")
    room.say("two")

    numbers = [each["number"] for each in api.items(f"{room.path}/messages", limit=3)]
    news = api.get(f"{room.path}/messages", after=3)["items"]

    assert (numbers, [each["number"] for each in news]) == ([4, 3, 2, 1], [4])


def test_a_chat_takes_no_more_than_thirty_unanswered_messages(api, room):
    for number in range(30):
        room.write(f"Message {number}")

    api.refused(429, "POST", f"{room.path}/messages", {"text": "More"})


def test_a_message_whose_chat_is_deleted_wakes_nobody(world, api, guild, endpoint, room):
    room.write("Hello")
    api.delete(room.path)

    world.drain()

    assert (endpoint.calls, api.runs(guild)[0]["status"]) == ([], "cancelled")
    api.refused(404, "GET", f"{room.path}/messages")


@pytest.mark.parametrize(
    ("text", "answering"),
    [
        ("Hello all", {"Scribe", "Scribe Two"}),
        ("@scribe, hello", {"Scribe"}),
        ("Hello @Scribe Two", {"Scribe Two"}),
        ("Mail desk@scribe.example", {"Scribe", "Scribe Two"}),
    ],
)
def test_a_group_message_wakes_those_it_names_or_else_all(world, api, guild, text, answering):
    room = Room(world, api, api.agent(guild), api.agent(guild, name="Scribe Two"))

    room.say(text)

    assert sorted(each["author"] for each in room.messages[1:]) == sorted(answering)


def test_in_a_group_an_agent_reads_who_said_what(world, api, guild, agent, endpoint):
    critic = api.agent(guild, name="Critic")
    room = Room(world, api, agent, critic)
    room.say("Ready?", to=[critic["id"]])
    endpoint.will(Answer(body="[SILENT]"))

    room.say("@Scribe and you?")

    history = endpoint.calls[0].data["chat"]["history"]
    assert [turn["content"] for turn in history] == ["Admin: Ready?", "Critic: Ready?"]
    assert room.lines[-1] == "Admin: @Scribe and you?"


def test_who_may_read_and_write(world, api, guild, agent, room):
    other = api.agent(guild, name="Other")
    message = {"text": "Hello"}
    viewer = api.acting_as(guild, "viewer")
    limited = api.acting_as(guild, "operator", "Limited", agent_id=other["id"])
    stranger = api.acting_as(api.guild("Elsewhere"), "operator")
    own, others = Tools.of(api, agent).api, Tools.of(api, other).api

    for reader in (viewer, limited, own):
        assert reader.get(room.path)["id"] == room.id
        reader.refused(403, "POST", f"{room.path}/messages", message)
        reader.refused(403, "DELETE", room.path)
    others.refused(403, "GET", f"{room.path}/messages")
    assert others.items(f"/api/guilds/{guild['id']}/chats") == []
    missing = stranger.refused(404, "GET", "/api/chats/cht_none")
    assert stranger.refused(404, "POST", f"{room.path}/messages", message) == missing


def test_a_group_changes_its_agents_and_a_direct_chat_does_not(world, api, guild, agent, room):
    both = {"agent_ids": [agent["id"], api.agent(guild, name="Other")["id"]]}
    group = Room(world, api, agent, kind="group")

    assert api.patch(group.path, both | {"name": "Desk"})["agent_ids"] == both["agent_ids"]
    assert api.refused(422, "PATCH", room.path, both)["field"] == "agent_ids"


def test_an_archived_or_deleted_agent_is_refused_and_its_chat_stays(api, agent, room):
    room.say("Hello")
    send = ("POST", f"{room.path}/messages", {"text": "Still there?"})

    api.patch(f"/api/agents/{agent['id']}", {"archived": True})
    assert api.refused(409, *send)["code"] == "agent-archived"
    api.delete(f"/api/agents/{agent['id']}")
    assert api.refused(409, *send)["code"] == "no-agent"
    assert len(room.messages) == 2


def test_a_deleted_chats_messages_go_even_if_an_import_brings_the_chat_back(
    world, api, guild, agent, room
):
    for n in range(15):
        room.say(f"Secret {n}")
    api.delete(room.path)
    saved = {"id": room.id, "name": "Back", "agent_ids": [agent["id"]]}
    api.post(f"/api/guilds/{guild['id']}/import", {"contents": {"chats": [saved]}})

    room.say("Afresh")
    assert room.lines == ["Operator: Afresh", "Scribe: Done."]

    world.run_for(minutes=2)
    assert [each.text for each in world.store.query(Message, guild["id"])] == ["Afresh", "Done."]
