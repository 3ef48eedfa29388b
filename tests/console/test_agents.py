"""The agent's page, with no browser."""

import pytest

from tests.support.chats import REMINDER, Room, calling
from tests.support.console import Console, at
from tests.support.endpoint import Answer
from tests.support.pages import form_in


@pytest.fixture
def its(guild, agent):
    return lambda tab="": at(guild, f"agents/{agent['id']}/{tab}")


def stored(api, agent):
    return api.get(f"/api/agents/{agent['id']}")


def test_saving_untouched_settings_changes_nothing(api, console, guild, endpoint):
    options = {"time_limit": 90, "announce": False, "system_prompt": "One.\n\nTwo.", "coach": True}
    agents = api.agent(guild), api.agent(guild, name="Set", budget={"usd": 0.0005}, **options)
    log = api.items(f"/api/guilds/{guild['id']}/changes")

    for path in [*(f"agents/{agent['id']}/settings" for agent in agents), "settings"]:
        page = console.get(at(guild, path))
        assert "settings are saved" in console.post(page.path, **form_in(page)).words

    assert api.items(f"/api/guilds/{guild['id']}/changes") == log


def test_settings_are_saved_or_kept_with_the_error_beside_the_field(api, console, agent, its):
    typed = form_in(console.get(its("settings"))) | {"usd": "$2.50", "system_prompt": "Be brief."}

    refused = console.post(its("settings"), **typed | {"time_limit": "5"})
    assert 'id="time_limit-error"' in refused.text
    assert form_in(refused)["system_prompt"] == "Be brief."

    api.patch(f"/api/agents/{agent['id']}", {"mutability": "disabled"})
    console.post(its("settings"), **typed | {"runs": "1,000"})
    assert stored(api, agent)["mutability"] == "disabled"
    assert stored(api, agent)["budget"] == {"usd": 2.5, "runs": 1000}
    console.post(its("settings"), **typed | {"usd": ""})
    assert stored(api, agent)["budget"] == {"usd": None, "runs": None}


def test_editing_a_runner_keeps_its_secrets_and_shows_none(world, api, console, guild, endpoint):
    runner = endpoint.runner(headers={"X-Key": "open-sesame"}, output_path="text")
    agent = api.agent(guild, runner)
    path = at(guild, f"agents/{agent['id']}/runner")
    dialog = console.part(path)

    moved = console.act(path, **form_in(dialog) | {"url": f"{endpoint.url}/elsewhere"})
    broken = console.act(path, **form_in(dialog) | {"more": "{"})
    console.act(path, **form_in(dialog))
    api.post(f"/api/agents/{agent['id']}/test")
    world.drain()

    assert "open-sesame" not in dialog.text
    assert "Give X-Key again" in moved.words
    assert "Give a JSON object" in broken.words
    assert endpoint.calls[0].headers["x-key"] == "open-sesame"
    assert stored(api, agent)["runner"]["output_path"] == "text"


def test_a_memory_rewritten_during_an_edit_is_not_lost_unseen(api, console, agent, its):
    memory = f"/api/agents/{agent['id']}/memory"
    opened = form_in(console.get(its("memory"), edit=1))
    api.put(memory, {"text": "The agent's."})

    warned = console.post(its("memory"), **opened | {"text": "Mine."})
    assert "rewritten while you were editing" in warned.words
    assert api.get(memory)["text"] == "The agent's."

    console.post(its("memory"), **form_in(warned))
    assert api.get(memory)["text"] == "Mine."


def test_a_tight_heartbeat_warns_and_can_be_slowed(api, console, agent, its):
    routine = api.routine(agent)
    api.put(f"/api/agents/{agent['id']}/heartbeat", {"cron": "*/5 * * * *"})
    words = console.get(its("heartbeat")).words
    assert "288 times a day" in words
    assert "1 routine overlaps the heartbeat" in words
    beat = api.get(f"/api/agents/{agent['id']}/heartbeat")
    own_page = console.get(at({"id": agent["guild_id"]}, f"routines/{beat['id']}"))
    assert f'hx-post="{its("heartbeat")}"' in own_page.text

    console.act(at({"id": agent["guild_id"]}, f"controls/{routine['id']}/keep-both"))
    assert "overlaps the heartbeat" not in console.get(its("heartbeat")).words
    console.act(its("heartbeat"))
    assert api.get(f"/api/agents/{agent['id']}/heartbeat")["every"] == 1800


def test_a_group_chat_is_answered_by_those_named(world, api, console, guild, agent, endpoint):
    members = [agent["id"], api.agent(guild, name="Echo")["id"]]
    opened = console.post(at(guild, "chats/new"), agent_ids=members, name="Stand-up")
    [chat] = api.items(f"/api/guilds/{guild['id']}/chats")

    blank = console.act(f"{opened.path}/{chat['id']}", text="  ")
    console.act(f"{opened.path}/{chat['id']}", text="@Scribe anything new?")
    assert "Waiting for its turn" in console.get(at(guild, f"chats/{chat['id']}")).words
    world.drain()

    assert "This is empty" in blank.words
    assert Room(world, api, chat=chat).lines == ["Admin: @Scribe anything new?", "Scribe: Done."]


def test_a_chat_shows_what_its_agent_proposed_and_why_it_failed(
    world, api, console, agent, endpoint, its
):
    api.patch(f"/api/agents/{agent['id']}", {"mutability": "approval"})
    endpoint.will(calling(api, "schedule_routine", **REMINDER), Answer(500))
    room = Room(world, api, agent)
    room.say("Remind me.")
    room.say("Again.")

    words = console.get(its("chat")).words

    assert "Proposes: Create" in words
    assert "Scribe did not answer (agent-error)" in words


def test_deleting_needs_the_name_and_the_right(api, console, guild, agent, its):
    viewer = Console(api).sign_in(api.acting_as(guild, "viewer").token)

    assert "Type exactly" in console.act(its("delete"), word="scribe?").words
    assert "A viewer cannot" in viewer.act(its("delete"), word="Scribe").words
    assert stored(api, agent)
    assert console.act(its("delete"), word=" Scribe ").to == at(guild, "agents")
    api.refused(404, "GET", f"/api/agents/{agent['id']}")
