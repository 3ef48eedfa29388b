"""Routines whose stored records are lost or cannot be read."""

import pytest

from shared.store.records.agents import Agent
from shared.store.records.routines import Definition, Routine
from shared.store.table import Action
from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.staging import key_of


def damage(world, key, how):
    item = world.table.get(key)
    garbled = item._replace(body='{"plan":7}', version="garbled") if how == "garbled" else None
    assert all(world.table.commit_each([[Action(key, item.version, garbled, delete=not garbled)]]))
    world.store._cache.clear()


def definition_key(world, routine):
    stored = world.store.at(Routine, key_of(routine))
    return Definition.key_of(stored.guild_id, stored.definition_id)


@pytest.mark.parametrize(
    ("part", "how"), [("definition", "lost"), ("definition", "garbled"), ("routine", "garbled")]
)
def test_a_damaged_routine_says_so_once_and_can_be_deleted(world, api, guild, agent, part, how):
    base, routine = f"/api/guilds/{guild['id']}", api.routine(agent)
    viewer, stranger = api.acting_as(guild, "viewer"), api.acting_as(api.guild("Other"), "operator")
    damage(world, key_of(routine) if part == "routine" else definition_key(world, routine), how)

    world.run_until(NINE)
    world.run_for(minutes=6)

    assert [item["schedule_id"] for item in api.items(f"{base}/attention")] == [routine["id"]]
    assert api.get(f"{base}/overview")["unreadable"] == [routine["id"]]
    viewer.refused(403, "DELETE", path_of(routine))
    stranger.refused(404, "DELETE", path_of(routine))
    api.delete(path_of(routine))
    world.run_for(minutes=1)
    assert (api.items(f"{base}/attention"), world.table.get(key_of(routine))) == ([], None)


def test_a_damaged_definition_hides_no_other_and_goes_with_its_agent(world, api, agent):
    damaged, sound = api.routine(agent), api.routine(agent, description="Sound")
    damage(world, definition_key(world, damaged), "garbled")

    assert api.refused(409, "GET", path_of(damaged))["code"] == "damaged"
    assert [each["id"] for each in api.get(f"/api/agents/{agent['id']}/schedules")] == [sound["id"]]
    api.delete(f"/api/agents/{agent['id']}")
    assert world.table.get(key_of(damaged)) is None


def test_the_routines_of_a_lost_agent_are_listed_moved_and_deleted(world, api, guild, agent):
    moved, deleted = api.routine(agent), api.routine(agent, description="Other")
    heir = api.agent(guild, name="Heir")
    damage(world, Agent.key_of(guild["id"], agent["id"]), "lost")

    rows = api.items(f"/api/guilds/{guild['id']}/overview")
    api.post(f"{path_of(moved)}/reassign", {"agent_id": heir["id"]})
    api.delete(path_of(deleted))
    world.run_until(NINE)

    assert [row["agent"]["name"] for row in rows] == ["A lost agent"] * 2
    assert [(run["schedule_id"], run["status"]) for run in api.runs(guild)] == [
        (moved["id"], "succeeded")
    ]
