from tests.support.api import path_of
from tests.support.clock import NINE
from tests.support.telling import BROKEN, attention, topics


def test_deleting_a_routine_resolves_its_items_and_no_others(world, api, guild, agent, endpoint):
    endpoint.usual = BROKEN
    gone, kept = api.routine(agent), api.routine(agent)
    world.run_until(NINE)

    api.delete(path_of(gone))
    world.drain()

    assert [item["schedule_id"] for item in attention(api, guild)] == [kept["id"]]
    [resolved] = attention(api, guild, status="resolved")
    assert (resolved["schedule_id"], resolved["resolved_by"]) == (gone["id"], "Routines")


def test_deleting_an_agent_resolves_its_items_but_not_a_moved_routines(world, api, guild, endpoint):
    endpoint.usual = BROKEN
    agent = api.agent(guild, endpoint.runner(), budget={"runs": 2})
    _, moved = api.routine(agent), api.routine(agent)
    world.run_until(NINE)
    assert sorted(topics(api, guild)) == ["budget-warning", "failure", "failure"]
    api.post(f"{path_of(moved)}/reassign", {"agent_id": api.agent(guild, name="Other")["id"]})

    api.delete(f"/api/agents/{agent['id']}")
    world.drain()

    assert [item["schedule_id"] for item in attention(api, guild)] == [moved["id"]]
