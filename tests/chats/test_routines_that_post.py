from datetime import timedelta

import pytest

from tests.support.api import path_of
from tests.support.chats import Room, Tools, calling
from tests.support.clock import NINE
from tests.support.endpoint import Answer
from tests.support.models import calls, model_runner, says, tools_offered


@pytest.fixture
def room(world, api, agent):
    return Room(world, api, agent)


def chats_of(api, guild, routine):
    return api.items(f"/api/guilds/{guild['id']}/chats", schedule_id=routine["id"])[::-1]


def test_an_agent_sees_what_its_routine_posted(world, api, agent, endpoint, room):
    routine = api.routine(agent, chat_id=room.id)
    endpoint.will(Answer(body="[SEND] Three tickets are open."))
    world.run_until(NINE)

    room.say("Which three?")

    assert (routine["post"], room.messages[0]["schedule_id"]) == ("same", routine["id"])
    assert endpoint.calls[0].data["chat_id"] == room.id
    assert endpoint.calls[1].data["chat"]["history"] == [
        {"role": "assistant", "content": '(Posted by the routine "Digest") Three tickets are open.'}
    ]


def test_each_run_may_have_a_new_chat_dated_in_the_routines_zone(world, api, guild, agent):
    routine = api.routine(agent, cron="0 8 * * *", timezone="Asia/Tokyo", chat_name="Prices")

    world.run_for(days=2)

    chats = chats_of(api, guild, routine)
    assert [chat["name"] for chat in chats] == ["Prices · 2027-03-02", "Prices · 2027-03-03"]
    assert [run["chat_id"] for run in api.runs(guild)] == [chat["id"] for chat in chats]
    assert Room(world, api, chat=chats[0]).lines == ["Scribe: Done."]


@pytest.mark.parametrize("answer", [Answer(body="[SILENT]"), Answer(500)])
def test_a_run_with_nothing_to_say_begins_no_chat(world, api, guild, agent, endpoint, answer):
    routine = api.routine(agent, post="new")
    endpoint.will(answer)

    world.run_until(NINE)

    assert (chats_of(api, guild, routine), api.runs(guild)[0]["chat_id"]) == ([], None)


def test_a_failed_reminder_says_so_and_a_silent_routine_never_posts(
    world, api, agent, endpoint, room
):
    api.routine(agent, chat_id=room.id)
    api.routine(agent, chat_id=room.id, cron="30 9 * * *", delivery="silent")
    endpoint.will(Answer(500))

    world.run_until(NINE + timedelta(hours=1))

    assert len(endpoint.calls) == 2
    assert [message["speaker"] for message in room.messages] == ["notice"]


def test_an_agent_names_the_chat_that_its_run_began(world, api, guild, agent, endpoint):
    routine = api.routine(agent, post="new")
    endpoint.will(calling(api, "name_chat", name="  Copper\nis up "))

    world.run_until(NINE)

    [chat] = chats_of(api, guild, routine)
    assert (chat["name"], chat["messages"]) == ("Copper is up", 1)


def test_no_other_chat_can_be_named(world, api, agent, endpoint, room):
    api.routine(agent, chat_id=room.id)
    endpoint.usual = calling(api, "name_chat", name="Mine")

    world.run_until(NINE)
    room.say("Rename this")

    refusal = "Scribe: Not done. Only a chat that a routine began can be named. Carry on without."
    assert room.lines == [refusal, "Admin: Rename this", refusal]
    assert Tools.of(api, agent).name_chat(name="Mine")["refused"]
    assert api.get(room.path)["name"] == "Scribe"


def test_a_routines_chat_lapses_with_its_run_unless_a_person_writes(world, api, guild, agent):
    routine = api.routine(agent, post="new")
    world.run_for(days=2)
    api.delete(path_of(routine))
    _, second = chats_of(api, guild, routine)
    Room(world, api, chat=second).say("Thanks")

    world.clock.advance(days=93)

    assert [chat["id"] for chat in chats_of(api, guild, routine)] == [second["id"]]


def test_a_routine_whose_chat_has_gone_needs_repair(world, api, guild, agent, endpoint, room):
    routine = api.routine(agent, chat_id=room.id)

    api.delete(room.path)

    assert api.get(path_of(routine))["health"]["status"] == "needs-repair"
    world.run_until(NINE)
    assert endpoint.calls == []
    repaired = api.patch(path_of(routine), {"post": "new"})
    assert (repaired["health"]["status"], repaired["chat_id"]) == ("ok", None)
    world.run_for(days=1)
    assert len(chats_of(api, guild, routine)) == 1


def test_a_chat_deleted_during_the_run_stays_deleted(world, api, guild, agent, endpoint, room):
    api.routine(agent, chat_id=room.id)
    endpoint.will(lambda call: api.delete(room.path) or Answer())

    world.run_until(NINE)

    assert api.runs(guild)[0]["output"] == "Done."
    assert api.items(f"/api/guilds/{guild['id']}/chats") == []


def test_a_destination_that_makes_no_sense_is_refused(world, api, agent, room):
    elsewhere = Room(world, api, api.agent(api.guild("Elsewhere")))
    path = path_of(api.routine(agent))

    for fields, field in [
        ({"post": "same"}, "chat_id"),
        ({"chat_id": elsewhere.id}, "chat_id"),
        ({"post": "new", "chat_id": room.id}, "chat_id"),
        ({"chat_id": room.id, "chat_name": "Prices"}, "chat_name"),
    ]:
        assert api.refused(422, "PATCH", path, fields)["field"] == field


@pytest.mark.parametrize("cleared", ["post", "chat_id"])
def test_clearing_either_field_stops_the_posting(api, agent, room, cleared):
    routine = api.patch(path_of(api.routine(agent, chat_id=room.id)), {cleared: None})

    assert (routine["post"], routine["chat_id"]) == (None, None)


def test_a_model_names_its_runs_chat_and_a_resume_goes_on_there(world, api, guild, endpoint):
    routine = api.routine(api.agent(guild, model_runner(endpoint)), post="new")
    endpoint.will(calls("name_chat", name="Copper"), says("Copper is up."), says("By 3%."))
    world.run_until(NINE)

    api.post(f"/api/runs/{api.runs(guild)[0]['id']}/resume", {"message": "By how much?"})
    world.drain()

    [chat] = chats_of(api, guild, routine)
    assert chat["name"] == "Copper"
    lines = ["Scribe: Copper is up.", "Admin: By how much?", "Scribe: By 3%."]
    assert Room(world, api, chat=chat).lines == lines
    assert [tools_offered(call) for call in endpoint.calls] == [["name_chat"]] * 3


@pytest.mark.parametrize(
    ("text", "schedules", "made"),
    [
        ("Remind me", ("every Monday at 9", {"cron": "0 9 * * MON"}), 1),
        ("Remind me", ("in 2 hours", "in 2 hours"), 1),
        ("Remind me", ("every Monday at 9", "every Friday at 9"), 2),
        ("@Scribe and @Critic, both report", ("every Monday at 9", "every Monday at 9"), 2),
    ],
)
def test_a_message_to_nobody_in_particular_makes_one_routine_in_all(
    world, api, guild, agent, endpoint, text, schedules, made
):
    person = api.acting_as(guild, "operator", timezone="Europe/Paris")
    room = Room(world, person, agent, api.agent(guild, endpoint.runner(), "Critic"))
    endpoint.will(Answer(202), Answer(202))
    room.say(text)

    for call, schedule in zip(endpoint.calls, schedules, strict=True):
        world.clock.advance(minutes=3)
        tools = Tools.of_run(api, call.data)
        last = tools.schedule_routine(text=f"Says {call.data['agent_id']}", schedule=schedule)

    assert len(api.get(f"/api/guilds/{guild['id']}/schedules")) == made
    assert ("Another agent has set this up already" in last["text"]) == (made == 1)
