"""A guild's token sees that guild alone. test_every_route.py tries each route with each id."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.engines import both_engines


@both_engines
@pytest.mark.parametrize("role", ["operator", "viewer", "agent"])
def test_the_list_of_guilds_has_only_ones_own(api, guild, role):
    agent = api.agent(own := api.guild("Sales"))
    outsider = api.acting_as(own, role, agent_id=agent["id"] if role == "agent" else None)

    assert [each["id"] for each in outsider.items("/api/guilds")] == [own["id"]]


def test_requests_served_at_once_never_get_each_others_answers(server):
    api = server.start().api
    guilds = [api.guild(f"Guild {number}") for number in range(8)]

    def names_seen(guild):
        viewer = api.acting_as(guild, "viewer")
        return {viewer.get(f"/api/guilds/{guild['id']}")["name"] for _ in range(30)}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(names_seen, guilds)) == [{guild["name"]} for guild in guilds]
