"""Every route of the OpenAPI document, with every role, no token, and another guild's ids.

A new route is covered as it is. A new kind of id needs a line in tests/support/furniture.py.
"""

import re
from collections import defaultdict

import pytest

from tests.support.endpoint import Endpoint
from tests.support.furniture import furnish
from tests.support.memory_table import MemoryTable
from tests.support.routes import ALL, body_for, id_for
from tests.support.world import World

ROLES = ("admin", "operator", "limited operator", "viewer", "agent", "callback")

ADMINS_ALONE = r"POST /api/guilds$|DELETE /api/guilds/{guild_id}$|GET /api/status"
REPORTS = r".* /api/runs/{run_id}/(result|lease|exit)"
AGENTS_ALONE = rf"{REPORTS}|.* /api/tools"
CALLBACKS_ALONE = r".* /api/runs/{run_id}/tools"
CHANGE_NOTHING = r"POST /api/timings/preview|POST .*/events/try"
FOR_AN_AGENT = (
    rf"{AGENTS_ALONE}|GET /api/(me$|guilds$|agents/|chats/|runs/)|GET .*/(agents|chats|runs)$"
    r"|.*/(busy|memory|wake-ups|cancel|preview)"
)
FOR_A_CALLBACK = rf"{REPORTS}|{CALLBACKS_ALONE}|GET /api/runs/"
CACHES = {"triggers"}
"""The kinds of item that a read may write."""
NO_AGENTS = {"batch", "change", "ledger", "person", "sweep", "token", "upload"}
"""The kinds that an operator of other agents may write."""
SIGNED = [route for route in ALL if route.among("POST /inbound/")]
ROUTES = [route for route in ALL if route not in SIGNED]


class Scene:
    """Two furnished guilds. Each request finds them as they were made."""

    def __init__(self, endpoint):
        self.table = MemoryTable()
        world = World(self.table)
        api = world.api
        self.theirs, _ = furnish(api, endpoint, world.drain)
        self.own, callback = furnish(api, endpoint, world.drain)
        self.missing = {name: f"{real[:4]}{'0' * len(real[4:])}" for name, real in self.own.items()}
        guild = {"id": self.own["guild_id"]}
        other = api.agent(guild, name="Other")
        self.callers = {
            "admin": api,
            "operator": api.acting_as(guild, "operator"),
            "limited operator": api.acting_as(guild, "operator", "Few", agent_ids=[other["id"]]),
            "viewer": api.acting_as(guild, "viewer"),
            "agent": api.acting_as(guild, "agent", agent_id=self.own["agent_id"]),
            "another agent": api.acting_as(guild, "agent", agent_id=other["id"]),
            "callback": api.using(callback),
            "nobody": api.using(None),
            "a guesser": api.using(f"{self.own['token_id']}.guess"),
        }
        self._made = {pk: dict(items) for pk, items in self.table.partitions.items()}
        self._items = set(self.table)

    def send(self, role, route, ids, place=None, instead=None, **more):
        """The reply, and the keys of the items that it changed."""
        parts = {"path": ids | route.path_words, "query": {}, "body": body_for(route, ids)}
        if place:
            parts[place[0]][place[1]] = id_for(place[1], instead)
        path = route.path.format(**parts["path"])
        more["params"] = parts["query"]
        reply = self.callers[role].request(route.method, path, parts["body"], **more)
        changed = {item.key for item in self._items.symmetric_difference(self.table)}
        if changed:
            self.table.partitions = defaultdict(dict, {k: dict(v) for k, v in self._made.items()})
        assert reply.status_code < 500, f"{route} as {role}: {reply.text}"
        return reply, {key for key in changed if key.kind not in CACHES}


def _without_ids(reply):
    return reply.status_code, re.sub(r"\b[a-z]{3}_[0-9a-v]{10,}(\.[\w-]+)?", "ID", reply.text)


@pytest.fixture(scope="module")
def scene():
    endpoint = Endpoint()
    yield Scene(endpoint)
    endpoint.close()


@pytest.mark.parametrize("who", ["nobody", "a guesser"])
def test_no_route_answers_without_a_token(scene, who):
    for route in ROUTES:
        reply, changed = scene.send(who, route, scene.own)

        assert (reply.status_code, changed) == (401, set()), route


@pytest.mark.parametrize("role", ["nobody", *ROLES])
def test_no_token_stands_in_for_a_signature(scene, role):
    for route in SIGNED:
        reply, changed = scene.send(role, route, scene.own)

        assert (reply.status_code, [key for key in changed if key.kind == "run"]) == (401, [])


def test_the_requests_here_are_sound(scene):
    """Or the others would pass on a refusal that has nothing to do with who asks."""
    replies = {route: scene.send("admin", route, scene.own)[0] for route in ROUTES}
    unsound = {str(r): reply.text for r, reply in replies.items() if reply.status_code == 422}

    assert unsound == {}
    assert sum(reply.ok for reply in replies.values()) > 0.75 * len(ROUTES)


def may(role, route):
    if role == "callback":
        return route.among(FOR_A_CALLBACK)
    if route.among(CALLBACKS_ALONE):
        return False
    if role == "agent":
        return route.among(FOR_AN_AGENT)
    if route.among(AGENTS_ALONE) or (role != "admin" and route.among(ADMINS_ALONE)):
        return False
    return role != "viewer" or route.method == "GET" or route.among(CHANGE_NOTHING)


@pytest.mark.parametrize("role", [role for role in ROLES if role != "limited operator"])
def test_each_role_can_do_its_own_part_and_no_more(scene, role):
    wrong = []
    for route in ROUTES:
        reply, changed = scene.send(role, route, scene.own)
        refused = reply.status_code == 403 and not changed
        if refused == may(role, route) or (role == "viewer" and changed):
            wrong.append(f"{route}: {reply.status_code} {reply.text[:100]} {changed or ''}")

    assert not wrong, "\n".join(wrong)


def test_an_operator_of_other_agents_changes_nothing_of_this_one(scene):
    for route in ROUTES:
        _, changed = scene.send("limited operator", route, scene.own)

        assert {key.kind for key in changed} <= NO_AGENTS, route


def test_another_agents_token_neither_sees_nor_changes_this_one(scene):
    private = [scene.own[name] for name in ("agent_id", "schedule_id", "run_id", "chat_id")]
    for route in ROUTES:
        reply, changed = scene.send("another agent", route, scene.own)

        assert ([each for each in private if each in reply.text], changed) == ([], set()), route


@pytest.mark.parametrize("role", ROLES[1:])
def test_another_guilds_path_looks_like_none(scene, role):
    for route in (route for route in ROUTES if route.path_ids):
        real, changed = scene.send(role, route, scene.theirs)
        unreal, _ = scene.send(role, route, scene.missing)

        assert (real.status_code, real.text, changed) == (unreal.status_code, unreal.text, set())
        forbidden_anywhere = role == "callback" or not may(role, route)
        assert real.status_code in (404, 403 if forbidden_anywhere else 404), route


@pytest.mark.parametrize("role", ROLES)
def test_another_guilds_id_among_ones_own_looks_like_none(scene, role):
    """Not even an admin can join the things of two guilds."""
    wrong = []
    for route in ROUTES:
        for place in route.places[1:] if route.path_ids or role == "admin" else route.places:
            real, changed = scene.send(role, route, scene.own, place, scene.theirs)
            unreal, _ = scene.send(role, route, scene.own, place, scene.missing)
            touched = [key for key in changed if scene.theirs["guild_id"][4:] in "".join(key)]
            if _without_ids(real) != _without_ids(unreal) or touched:
                wrong.append(f"{route} {place}: {real.text[:200]} / {unreal.text[:200]} {touched}")

    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("ending", ["", "x" * 3000], ids=["unknown", "too long for a key"])
def test_a_keyed_request_about_nothing_stores_nothing(scene, ending):
    ids = {name: missing + ending for name, missing in scene.missing.items()}
    for route in ROUTES:
        if route.among("POST .*_id}"):
            _, changed = scene.send("admin", route, ids, headers={"Idempotency-Key": "k"})
            assert not changed, route
