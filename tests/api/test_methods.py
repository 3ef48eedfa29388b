"""A wrong method on a known path is a 405 that lists the right ones, and tells nothing else."""

import re

import pytest

from functions.api import route_index

METHODS = {"GET", "POST", "PUT", "PATCH", "DELETE"}


@pytest.mark.parametrize("indexed", [False, True], ids=["on-one-machine", "as-built"])
def test_every_path_names_the_methods_that_it_takes(api, monkeypatch, indexed):
    paths = api.get("/openapi.json")["paths"]
    if indexed:
        index = route_index.index_of("functions.api.routes")
        monkeypatch.setattr(route_index, "_written", lambda _: index)

    for path in filter(lambda path: path.startswith("/api/"), paths):
        taken = {method.upper() for method in paths[path]}
        for method in METHODS - taken:
            reply = api.request(method, re.sub("{.*?}", "x", path))

            assert reply.status_code == 405, (method, path)
            assert reply.headers["Allow"] == ", ".join(sorted(taken))
            assert reply.json()["code"] == "method-not-allowed"


def test_the_answer_is_the_same_whoever_has_the_id(api, guild):
    operator = api.acting_as(guild, "operator")
    own, foreign = api.agent(guild)["id"], api.agent(api.guild("Sales"))["id"]

    replies = [operator.request("PUT", f"/api/agents/{each}") for each in (own, foreign, "agt_x")]

    assert {reply.status_code for reply in replies} == {405}
    assert len({(reply.text, reply.headers["Allow"]) for reply in replies}) == 1


def test_a_token_comes_first_and_an_unknown_path_is_not_found(api):
    api.using(None).refused(401, "DELETE", "/api/guilds")
    api.refused(404, "DELETE", "/api/nothing")


def test_a_connection_takes_only_posts_whether_or_not_it_exists(api, guild):
    connection = api.post(f"/api/guilds/{guild['id']}/connections", {"name": "Desk"})

    for each in (connection["id"], "con_x"):
        reply = api.using(None).request("GET", f"/inbound/{each}")
        assert (reply.status_code, reply.headers["Allow"]) == (405, "POST")


def test_the_description_can_only_be_read(api):
    assert api.request("POST", "/openapi.json").headers["Allow"] == "GET, HEAD"
