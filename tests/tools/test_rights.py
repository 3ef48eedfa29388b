from datetime import timedelta

import pytest

from tests.support.api import path_of
from tests.support.chats import REMINDER, Room, Tools, calling, last_change, routines_of
from tests.support.clock import NINE
from tests.support.endpoint import Answer


@pytest.fixture
def tools(api, agent):
    return Tools.of(api, agent, "Host")


def held_by_a_message(room, endpoint):
    endpoint.will(Answer(202))
    room.say("Remind me")
    return endpoint.calls[-1].data


def test_a_routine_is_the_persons_and_its_change_links_to_the_run_and_the_call(
    world, api, guild, agent, endpoint
):
    person = api.acting_as(guild, "operator")
    wake_up = held_by_a_message(Room(world, person, agent), endpoint)
    tools = Tools.of_run(api, wake_up)

    tools.api.post(f"{tools.path}/schedule_routine", REMINDER, headers={"Tool-Call-Id": "call_7"})

    actor = last_change(api, guild)["actor"]
    assert (actor["name"], actor["agent_id"]) == ("Operator", agent["id"])
    assert (actor["run_id"], actor["tool_call_id"]) == (wake_up["run_id"], "call_7")
    assert routines_of(api, agent)[0]["made_by"] == actor["person_id"]


def test_the_agent_has_no_more_rights_than_the_token_that_wrote(world, api, guild, agent, endpoint):
    other = api.agent(guild, name="Analyst")
    api.acting_as(guild, "operator")
    narrow = api.acting_as(guild, "operator", agent_id=agent["id"])
    endpoint.will(calling(api, "schedule_routine", **REMINDER, agent="Analyst"))
    room = Room(world, narrow, agent)

    room.say("Have the analyst remind me")

    assert "not one that you may change" in room.lines[-1]
    assert routines_of(api, other) == []


def test_rights_lost_during_a_run_are_lost_to_its_tools(world, api, guild, agent, endpoint):
    room = Room(world, api.acting_as(guild, "operator"), agent)
    tools = Tools.of_run(api, held_by_a_message(room, endpoint))

    api.delete(f"/api/guilds/{guild['id']}/people/{room.messages[0]['person_id']}")

    assert tools.schedule_routine(**REMINDER)["code"] == "forbidden"


def test_a_callback_token_works_for_its_person_alone_and_only_during_its_run(
    world, api, agent, endpoint
):
    wake_up = held_by_a_message(Room(world, api, agent), endpoint)
    tools = Tools.of_run(api, wake_up)

    assert tools.schedule_routine(**REMINDER, on_behalf_of="Host")["code"] == "forbidden"
    tools.api.post(f"/api/runs/{wake_up['run_id']}/result", {"status": "succeeded"})
    assert tools.schedule_routine(**REMINDER)["code"] == "not-running"
    assert routines_of(api, agent) == []


def test_the_agents_token_works_for_the_chat_that_holds_it(world, api, agent, endpoint, tools):
    room = Room(world, api, agent)
    held_by_a_message(room, endpoint)

    here = tools.schedule_routine(**REMINDER)
    world.clock.advance(seconds=1)
    tools.schedule_routine(**REMINDER, reply_to="the host's own thread")

    assert "Its output goes to this chat." in here["text"]
    assert [each["chat_id"] for each in routines_of(api, agent)] == [room.id, None]


@pytest.mark.parametrize("answer", [Answer(202), Answer(503, headers={"Retry-After": "600"})])
def test_while_a_routine_holds_the_agent_no_token_of_its_changes_routines(
    world, api, agent, endpoint, tools, answer
):
    routine = api.routine(agent)
    endpoint.will(answer)
    world.run_until(NINE + timedelta(seconds=1))
    of_run = Tools.of_run(api, endpoint.calls[0].data)

    assert of_run.offered == {}
    for caller in (of_run, tools):
        for claim in ({}, {"reply_to": "thread", "on_behalf_of": "Host"}):
            assert caller.schedule_routine(**REMINDER, **claim)["code"] == "not-offered"
            assert caller.schedule_delete(schedule_id=routine["id"], **claim)["refused"]
    tools.api.refused(403, "DELETE", path_of(routine))
    assert routine["id"] in tools.schedule_list()["text"]
    world.run_for(hours=1)
    assert not tools.schedule_routine(**REMINDER)["refused"]


def test_a_routine_run_by_hand_cannot_make_routines_either(world, api, guild, agent, endpoint):
    endpoint.will(calling(api, "schedule_routine", **REMINDER))

    api.post(f"{path_of(api.routine(agent))}/run")
    world.drain()

    assert "A routine's run cannot change routines" in api.runs(guild)[0]["output"]


def test_a_hosts_own_hold_leaves_the_tools_open(agent, tools):
    tools.api.post(f"/api/agents/{agent['id']}/busy", {"seconds": 60})

    assert not tools.schedule_routine(**REMINDER)["refused"]


def test_on_behalf_of_a_person_takes_their_zone_and_the_lesser_rights(api, guild, agent, tools):
    people = f"/api/guilds/{guild['id']}/people"
    planner = api.post(people, {"name": "Planner", "timezone": "Asia/Tokyo"})
    api.post(people, {"name": "Reader", "role": "viewer"})

    tools.schedule_routine(**REMINDER, on_behalf_of="planner")

    [routine] = routines_of(api, agent)
    assert (routine["made_by"], routine["timezone"]) == (planner["id"], "Asia/Tokyo")
    assert tools.schedule_routine(**REMINDER, on_behalf_of="Reader")["code"] == "forbidden"
    readers = Tools.of(api, agent, "Reader")
    assert readers.schedule_routine(**REMINDER, on_behalf_of="Planner")["code"] == "forbidden"


def test_a_hosts_users_reach_only_their_own_routines(api, agent, tools):
    operators = api.routine(agent)
    made = tools.schedule_routine(**REMINDER, on_behalf_of="user-1")["schedule_id"]

    assert tools.list_routines(on_behalf_of="user-2")["text"] == "There are no routines."
    assert tools.cancel_routine(routine=made, on_behalf_of="user-2")["refused"]
    assert tools.cancel_routine(routine=operators["id"], on_behalf_of="user-1")["refused"]
    assert not tools.cancel_routine(routine=made, on_behalf_of="user-1")["refused"]


def test_a_run_that_an_event_started_cannot_make_routines(world, api, guild, agent, endpoint):
    api.routine(agent, event={"type": "ticket.opened"})
    endpoint.will(calling(api, "schedule_routine", **REMINDER))

    api.post(f"/api/guilds/{guild['id']}/events", {"id": "1", "type": "ticket.opened"})
    world.drain()

    assert "A routine's run cannot change routines" in api.runs(guild)[0]["output"]


def test_a_tool_that_the_guild_withdraws_is_withdrawn_from_outside_agents(api, guild, tools):
    api.put(f"/api/guilds/{guild['id']}", {"withdrawn_tools": ["schedule_routine"]})

    assert "schedule_routine" not in tools.offered
    assert "has withdrawn this tool" in tools.schedule_routine(**REMINDER)["text"]


def test_an_agents_token_reaches_no_further_than_the_token_that_made_it(api, guild, agent):
    api.agent(guild, name="Other")
    whole = api.acting_as(guild, "operator")
    limited = api.acting_as(guild, "operator", agent_id=agent["id"])

    assert Tools.of(limited, agent).schedule_routine(**REMINDER, agent="Other")["refused"]
    assert not Tools.of(limited, agent).schedule_routine(**REMINDER)["refused"]
    assert not Tools.of(whole, agent).schedule_routine(**REMINDER, agent="Other")["refused"]
