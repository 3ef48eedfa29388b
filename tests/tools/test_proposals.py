import pytest

from tests.support.api import path_of
from tests.support.chats import DIGEST, REMINDER, Room, Tools, calling, last_change, routines_of
from tests.support.clock import NINE
from tests.support.engines import both_engines


@pytest.fixture
def coach(api, guild):
    return Tools.of(api, api.agent(guild, name="Coach", coach=True))


def path_to(answer):
    assert answer["proposal_id"], answer
    return f"/api/proposals/{answer['proposal_id']}"


def waiting(api, guild):
    return api.items(f"/api/guilds/{guild['id']}/proposals", status="pending")


@both_engines
def test_an_edit_writes_nothing_until_applied_and_then_links_to_its_message(
    world, api, guild, endpoint
):
    routine = api.routine(api.agent(guild))
    room = Room(world, api, api.agent(guild, endpoint.runner(), "Coach", coach=True))
    edit = {"action": "edit", "schedule_id": routine["id"], "instruction": "Be brief."}
    endpoint.will(calling(api, "studio_edit_routine", **edit))
    logged = last_change(api, guild)

    room.say("Improve the digest")

    [proposal] = waiting(api, guild)
    assert (api.get(path_of(routine)), last_change(api, guild)) == (routine, logged)
    assert (proposal["changed"], proposal["chat_id"]) == (["instruction"], room.id)
    assert proposal["before"]["instruction"] == "Write the digest."
    assert proposal["after"]["instruction"] == "Be brief."

    api.acting_as(guild, "operator").post(f"/api/proposals/{proposal['id']}/apply")

    actor = last_change(api, guild)["actor"]
    assert api.get(path_of(routine))["instruction"] == "Be brief."
    assert (actor["kind"], actor["name"]) == ("person", "Operator")
    assert (actor["proposal_id"], actor["message_id"]) == (proposal["id"], room.messages[-1]["id"])


def test_a_coach_reads_every_agents_routines_and_proposes_new_ones(api, agent, coach):
    answer = coach.studio_edit_routine(
        action="create",
        agent="Scribe",
        schedule="weekdays at 9am",
        description="Stand-up",
        instruction="Ask " + "everyone " * 40 + "for news.",
        paused=True,
    )
    assert routines_of(api, agent) == []

    applied = api.post(f"{path_to(answer)}/apply")

    [routine] = routines_of(api, agent)
    assert (routine["id"], routine["paused"]) == (applied["schedule_id"], True)
    assert routine["id"] in coach.studio_list_routines()["text"]
    assert routine["instruction"] in coach.studio_list_routines(agent="Scribe")["text"]
    assert api.refused(409, "POST", f"{path_to(answer)}/apply")["code"] == "already-decided"


@pytest.mark.parametrize("action", ["edit", "delete"])
@pytest.mark.parametrize("since", [("PATCH", {"description": "News"}), ("DELETE", None)])
def test_a_proposal_is_refused_once_its_routine_has_changed(api, agent, coach, action, since):
    routine = api.routine(agent)
    path = path_to(coach.studio_edit_routine(action=action, schedule_id=routine["id"], paused=True))
    api.ok(since[0], path_of(routine), since[1])
    routines = routines_of(api, agent)

    assert api.get(path)["stale"]
    assert api.refused(409, "POST", f"{path}/apply")["code"] == "stale"
    assert routines_of(api, agent) == routines


def test_a_firing_is_no_change(world, api, agent, coach):
    answer = coach.studio_edit_routine(action="delete", schedule_id=api.routine(agent)["id"])
    world.run_until(NINE)

    api.post(f"{path_to(answer)}/apply")

    assert routines_of(api, agent) == []


def test_with_approval_every_change_by_tool_is_a_proposal(api, guild):
    agent = api.agent(guild, mutability="approval")
    tools = Tools.of(api, agent)

    def approve(answer):
        before = routines_of(api, agent)
        assert "Nothing changes until an operator applies it" in answer["text"]
        schedule_id = api.post(f"{path_to(answer)}/apply")["schedule_id"]
        assert routines_of(api, agent) != before
        return schedule_id

    schedule_id = approve(tools.schedule_create_cron(**DIGEST))
    assert routines_of(api, agent)[0]["made_through"] == agent["id"]
    for tool in (tools.schedule_pause, tools.schedule_resume, tools.schedule_delete):
        approve(tool(schedule_id=schedule_id))
    assert routines_of(api, agent) == []


def test_what_is_applied_is_the_time_that_was_shown(world, api, guild):
    agent = api.agent(guild, mutability="approval")
    tools = Tools.of(api, agent)
    later = tools.schedule_routine(text="Leave.", schedule="in 2 hours")
    sooner = tools.schedule_routine(text="Pack.", schedule="in 10 minutes")
    world.clock.advance(hours=1)

    api.post(f"{path_to(later)}/apply")

    assert api.refused(409, "POST", f"{path_to(sooner)}/apply")["code"] == "stale"
    assert [each["next_run_at"] for each in routines_of(api, agent)] == ["2027-03-01T10:00:00Z"]


def test_a_repeated_proposal_is_one_and_asks_for_attention_until_decided(api, guild):
    tools = Tools.of(api, api.agent(guild, mutability="approval"))
    attention = f"/api/guilds/{guild['id']}/attention"

    first, again = tools.schedule_routine(**REMINDER), tools.schedule_routine(**REMINDER)

    assert first == again
    assert [item["topic"] for item in api.items(attention)] == ["approval"]
    assert api.post(f"{path_to(first)}/dismiss")["status"] == "dismissed"
    assert (api.items(attention), waiting(api, guild)) == ([], [])


def test_only_an_operator_of_the_routines_agent_decides(api, guild, agent, coach):
    path = path_to(coach.studio_edit_routine(action="delete", schedule_id=api.routine(agent)["id"]))
    limited = api.acting_as(guild, "operator", "Limited", agent_id=api.agent(guild)["id"])

    for decision in ("apply", "dismiss"):
        for caller in (coach.api, api.acting_as(guild, "viewer"), limited):
            caller.refused(403, "POST", f"{path}/{decision}")
    api.acting_as(api.guild("Elsewhere"), "operator").refused(404, "GET", path)


def test_what_could_not_be_saved_cannot_be_proposed(api, guild, agent, coach):
    edit = {"action": "edit", "schedule_id": api.routine(agent)["id"]}

    assert coach.studio_edit_routine(**edit, schedule="* * * * *")["code"] == "too-frequent"
    assert "already like that" in coach.studio_edit_routine(**edit, description="Digest")["text"]
    assert waiting(api, guild) == []


def test_a_proposal_that_lapses_asks_for_no_more_attention(world, api, guild):
    Tools.of(api, api.agent(guild, mutability="approval")).schedule_routine(**REMINDER)

    world.clock.advance(days=93)

    assert (waiting(api, guild), api.items(f"/api/guilds/{guild['id']}/attention")) == ([], [])
