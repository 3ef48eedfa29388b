from concurrent.futures import ThreadPoolExecutor

import pytest
from jsonschema import Draft202012Validator

from tests.support.api import path_of
from tests.support.chats import DIGEST, REMINDER, Tools, last_change, routines_of
from tests.support.clock import NINE

COMPACT = {"schedule_routine", "list_routines", "cancel_routine"}
SIX = {
    f"schedule_{verb}"
    for verb in ("create_cron", "create_window", "list", "pause", "resume", "delete")
}


@pytest.fixture
def tools(api, agent):
    return Tools.of(api, agent, timezone="Europe/Paris")


def test_the_answer_gives_the_id_the_timing_the_next_run_and_where_it_goes(api, agent, tools):
    answer = tools.schedule_create_cron(**DIGEST, timezone="Europe/Paris")

    [routine] = routines_of(api, agent)
    assert answer["text"] == (
        f'Created "Digest" [{routine["id"]}]: {routine["label"]}; '
        "next Tue 2 Mar 2027, 09:00 (Europe/Paris). "
        "Its output stays on each run in Routines, and is posted nowhere."
    )


def test_a_bare_cron_is_utc_and_the_answer_warns_of_it(api, agent, tools):
    answer = tools.schedule_create_cron(**DIGEST)

    assert routines_of(api, agent)[0]["next_run_at"] == "2027-03-01T09:00:00Z"
    assert answer["text"].endswith("make it again with Europe/Paris.")


def test_words_that_fall_back_to_utc_warn_of_it_too(api, agent):
    tools = Tools.of(api, agent, "Traveller")

    assert tools.schedule_routine(**REMINDER)["text"].endswith("again with their timezone.")
    assert tools.schedule_routine(**REMINDER, timezone="UTC")["text"].endswith("posted nowhere.")
    assert tools.schedule_routine(text="Go.", schedule="in 20 min")["text"].endswith("nowhere.")


def test_the_descriptions_ask_for_the_zone_only_when_none_is_known(api, agent, tools):
    unknown = Tools.of(api, agent, "Traveller").offered["schedule_routine"]["description"]
    known = tools.offered["schedule_routine"]["description"]

    assert "ask them first" in unknown
    assert "Europe/Paris" in known
    assert "ask them" not in known


def test_a_window_is_made_paused_resumed_and_deleted(api, guild, agent, tools):
    window = {"timezone": "Europe/Paris", "start": "09:00", "end": "17:00", "max_wakes": 4}
    made = tools.schedule_create_window(**window, description="Posts", instruction="Post.")
    named = {"schedule_id": made["schedule_id"]}

    assert routines_of(api, agent)[0]["window"] == window
    assert tools.schedule_pause(**named)["text"].endswith("; paused.")
    assert routines_of(api, agent)[0]["paused"]
    assert "; next " in tools.schedule_resume(**named)["text"]
    assert tools.schedule_delete(**named)["text"].startswith('Deleted "Posts"')
    assert tools.schedule_list()["text"] == "There are no routines."
    assert last_change(api, guild)["actor"]["tool_call_id"]


@pytest.mark.parametrize(
    ("schedule", "first"),
    [
        ("every Monday at 9", "2027-03-08T08:00:00Z"),
        ("in 20 minutes", "2027-03-01T08:20:00Z"),
        ("0 9 * * 2", "2027-03-02T09:00:00Z"),
        ({"cron": "0 9 * * 2", "timezone": "Asia/Tokyo", "at": None}, "2027-03-02T00:00:00Z"),
        ('{"at": "2027-04-01T09:00:00"}', "2027-04-01T07:00:00Z"),
        ("2027-06-01T09:00:00Z", "2027-06-01T09:00:00Z"),
        ({"every": 3600}, "2027-03-01T09:00:00Z"),
    ],
)
def test_a_schedule_is_words_or_any_timing(api, agent, tools, schedule, first):
    unused = {"timezone": "", "name": None, "agent": "", "post": None, "chat_name": ""}

    answer = tools.schedule_routine(text="Stretch.", schedule=schedule, **unused)

    assert [each["next_run_at"] for each in routines_of(api, agent)] == [first], answer


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ({"schedule": "* * * * *"}, "5"),
        ({"schedule": "whenever it rains"}, "Not done. schedule: "),
        ({"schedule": {"cron": "0 9 * * *", "permissions": "full"}}, "A timing has no"),
        ({"schedule": 900}, "Give words"),
        ({"timezone": "Mars"}, "Europe/Paris"),
        ({"text": " "}, "text: This is empty"),
        ({"text": "x" * 2001}, "text: This has 2,001 characters. Shorten it to 2,000"),
        ({"agent": "Nobody"}, "such as Scribe"),
        ({"colour": "red"}, "colour: There is no such field"),
    ],
)
def test_a_refusal_is_text_that_says_how_to_try_again(api, agent, tools, arguments, cure):
    answer = tools.schedule_routine(**REMINDER | arguments)

    assert answer["refused"]
    assert cure in answer["text"]
    assert routines_of(api, agent) == []


@pytest.mark.parametrize("schedule", ["every Monday at 9", "in 20 minutes", "every 90 minutes"])
def test_repeating_a_create_makes_no_twin(world, api, agent, tools, schedule):
    first = tools.schedule_routine(text="Stretch your legs.", schedule=schedule)
    world.clock.advance(seconds=40.3)

    again = tools.schedule_routine(text="stretch  your legs.", schedule=schedule, name="Legs")

    assert (again["schedule_id"], again["refused"]) == (first["schedule_id"], False)
    assert len(routines_of(api, agent)) == 1


def test_creates_at_the_same_moment_make_one(api, agent, tools):
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: tools.schedule_routine(**REMINDER), range(4)))

    assert [each["id"] for each in routines_of(api, agent)] * 4 == [
        answer["schedule_id"] for answer in answers
    ]


def test_another_time_person_or_place_is_no_twin(world, api, agent, tools):
    soon = {"text": "Stretch.", "schedule": "in 20 minutes"}
    tools.schedule_routine(**soon)
    tools.schedule_routine(**soon | {"schedule": "in 21 minutes"})
    tools.schedule_routine(**soon, reply_to="thread-2")
    tools.schedule_routine(**soon, on_behalf_of="user-2")
    world.clock.advance(minutes=10)
    tools.schedule_routine(**soon)

    assert len(routines_of(api, agent)) == 5


def test_cancelling_by_name_refuses_to_guess(api, agent, tools):
    daily, weekly = api.routine(agent), api.routine(agent, cron="0 9 * * 1")

    ambiguous = tools.cancel_routine(routine="digest")

    assert ambiguous["code"] == "ambiguous"
    assert all(each["id"] in ambiguous["text"] for each in (daily, weekly))
    assert tools.cancel_routine(routine=f"[{daily['id']}]")["schedule_id"] == daily["id"]
    assert tools.cancel_routine(routine='"Digest"')["schedule_id"] == weekly["id"]
    assert "Call list_routines" in tools.cancel_routine(routine="Digest")["text"]


def test_the_list_says_what_a_routine_last_said(world, api, guild, agent, tools):
    api.routine(agent, post="new")
    world.run_until(NINE)
    api.put(f"/api/guilds/{guild['id']}", {"routines_enabled": False})

    line = tools.list_routines()["text"]

    assert "held until an operator switches" in line
    assert line.endswith('goes to a new chat each time. Last run: succeeded, saying "Done.".')


def test_an_agent_reaches_only_its_own_routines_and_those_it_made(api, guild, tools):
    other = api.agent(guild, name="Analyst")
    theirs = api.routine(other)

    made = tools.schedule_routine(**REMINDER, agent="@analyst")

    assert made["text"].endswith("It wakes Analyst.")
    assert theirs["id"] not in tools.list_routines()["text"]
    assert tools.schedule_delete(schedule_id=theirs["id"])["code"] == "not-found"
    assert not tools.cancel_routine(routine=made["schedule_id"])["refused"]
    assert routines_of(api, other) == [api.get(path_of(theirs))]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, SIX | COMPACT),
        ({"toolset": "compact"}, COMPACT),
        ({"mutability": "disabled"}, set()),
        (
            {"mutability": "disabled", "coach": True},
            {"studio_list_routines", "studio_edit_routine"},
        ),
    ],
)
def test_an_agent_can_call_only_what_it_is_offered(api, guild, options, names):
    tools = Tools.of(api, api.agent(guild, **options))

    assert set(tools.offered) == names
    for name in SIX | COMPACT | {"studio_list_routines", "studio_edit_routine", "name_chat"}:
        assert (getattr(tools, name)()["code"] == "not-offered") == (name not in names)


def test_each_schema_is_json_schema_that_stands_alone(api, guild):
    offered = Tools.of(api, api.agent(guild, coach=True)).offered

    for tool in offered.values():
        Draft202012Validator.check_schema(tool["input_schema"])
        assert "$ref" not in str(tool)
    schema = offered["schedule_routine"]["input_schema"]
    assert schema["required"] == ["text", "schedule"]
    Draft202012Validator(schema).validate(REMINDER | {"reply_to": {"thread": 7}, "post": "new"})


def test_the_tools_take_only_an_agents_token(api, guild, tools):
    api.refused(403, "GET", "/api/tools")
    api.acting_as(guild, "operator").refused(403, "POST", "/api/tools/schedule_list")
    tools.api.refused(404, "POST", "/api/tools/schedule_everything")
