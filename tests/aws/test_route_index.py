import re
from importlib import import_module

from functions.api import route_index

ROUTES = "functions.api.routes"


def test_the_index_leads_each_route_to_its_own_module_and_few_others(monkeypatch):
    index = route_index.index_of(ROUTES)
    monkeypatch.setattr(route_index, "_written", lambda _: index)

    for name in index:
        for rule, *_ in import_module(name).router._routes:
            chosen = route_index.modules_for(ROUTES, re.sub("<.*?>", "a%20b", rule))
            assert name in chosen
            assert len(chosen) <= 3


def test_requests_are_answered_alike_through_the_index(api, monkeypatch):
    index = route_index.index_of(ROUTES)
    monkeypatch.setattr(route_index, "_written", lambda _: index)

    guild = api.guild()

    assert api.routine(api.agent(guild))["description"] == "Digest"
    assert api.get(f"/api/guilds/{guild['id']}")["name"] == "Support"
    api.refused(404, "GET", "/api/nothing")
