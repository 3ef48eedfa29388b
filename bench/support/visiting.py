"""A guild in use, and one request for each route, page and tool that the product has."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from standardwebhooks import Webhook

from bench.support.filling import fill
from functions.api.console import pages
from shared.engine.notices import raise_attention
from shared.operations.toolbox.offers import ALL as TOOLS
from shared.rules.model import digest
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.transaction import Transaction
from tests.support import routes
from tests.support.api import ADMIN_TOKEN, path_of
from tests.support.chats import DIGEST, REMINDER, Room
from tests.support.console import Console
from tests.support.endpoint import Answer
from tests.support.furniture import furnish
from tests.support.models import model_runner

_FURNITURE = 10
"""Room for the routines that `furnish` and the requests add, under a guild's limit."""
_ARGUMENTS = {
    **DIGEST,
    **REMINDER,
    "timezone": "UTC",
    "start": "09:00",
    "end": "17:00",
    "max_wakes": 2,
    "action": "edit",
    "name": "Found",
}
_FORM = DIGEST | {"name": "Made", "style": "words", "words": "daily at 9am", "confirm": "PAUSE"}
_WEBHOOK = {"kind": "webhook", "url": "http://127.0.0.1/never-called"}
_OWN_FIELDS = {
    "/sign-in": {"token": ADMIN_TOKEN},
    "/join": {"key": "{key}"},
    "/agents/{agent_id}/chat": {"text": "Hello"},
    "/agents/{agent_id}/chat/{chat_id}": {"text": "Hello"},
    "/agents/{agent_id}/delete": {"word": "{agent_name}"},
    "/agents/{agent_id}/memory": {"text": "Be brief.", "read": digest("")},
    "/agents/{agent_id}/runner": _WEBHOOK,
    "/agents/{agent_id}/settings": {
        "own_name": "Renamed",
        "mutability": "approval",
        "toolset": "full",
    },
    "/approvals/{run_id}/approve": {"id": "{approval_id}"},
    "/approvals/{run_id}/deny": {"id": "{approval_id}"},
    "/channels/new": _WEBHOOK,
    "/chats/new": {"agent_ids": "{agent_id}"},
    "/connect": _WEBHOOK,
    "/people/invite": {"role": "viewer"},
    "/people/{person_id}/edit": {"role": "viewer"},
    "/repairs": {"repairs": "{flagged_id}:{repair_token}"},
    "/runs/{run_id}/resume": {"message": "Go on."},
    "/settings": {"instruction_limit": "4000"},
    "/settings/delete": {"word": "{guild_name}"},
    "/tokens/new": {"role": "viewer"},
}
"""What a form needs besides `_FORM`, by its address within the console and the guild."""
_INBOUND = "POST /inbound/{connection_id}"
_PAGE_WORDS = {"state": "on", "name": "welcome"}
_VIEWS = {
    "GET /api/guilds/{guild_id}/calendar": ["from={month_ago}&to={today}"],
    "GET /api/guilds/{guild_id}/totals": ["from={month_ago}&to={today}"],
    "GET /api/guilds/{guild_id}/overview": ["q=routine+4", "health=overlap"],
    "GET /api/guilds/{guild_id}/runs": ["status=failed"],
    "GET /console/{guild_id}/calendar/grid": ["period=month&date={month_ago}"],
    "GET /console/{guild_id}/runs": ["view=board", "view=charts"],
}
"""Queries that do other work than the bare address does."""


class Cast(NamedTuple):
    ids: list[dict[str, str]]
    """First those of a routine with a month behind it, then others in the states that some need."""
    tokens: list[str]
    """First that routine's agent's, then a worker's and runs' callback tokens."""
    connection: dict
    facts: dict[str, str]
    """What some requests must quote, such as a name to confirm."""


class Visit(NamedTuple):
    name: str
    ways: list[Callable]
    """Each sends it, as another caller or with other ids. The first that is accepted counts."""


def inhabit(world, endpoint, routines):
    """Besides its runs: a chat for every five routines, and an item and an event for each."""
    filled, api = fill(world, routines=routines - _FURNITURE * (routines > 100)), world.api
    guild, agent = filled.guild, filled.agents[1]
    ids, callback = furnish(api, endpoint, world.drain, guild)
    listed = api.get(f"/api/guilds/{guild['id']}/schedules")
    for each in filled.agents * 2:
        Room(world, api, each).say("How did it go?")
    stored = world.store.get(Guild, guild["id"], guild["id"])
    for number, routine in enumerate(listed):
        world.clock.advance(milliseconds=1)
        api.post(f"/api/guilds/{guild['id']}/events", {"type": "noise", "id": str(number)})
        about = {"agent_id": routine["agent_id"], "schedule_id": routine["id"]}
        tx = Transaction()
        raise_attention(tx, world.rt, stored, News(topic="failure", title="Failed", **about))
        world.rt.commit_each([tx])
    world.drain()
    api.patch(f"/api/agents/{agent['id']}", {"coach": True})
    routine = next(each for each in listed if each["description"] == "Routine 12")
    used = ids | {"agent_id": agent["id"], "schedule_id": routine["id"]}
    hold = api.post(f"/api/agents/{filled.agents[2]['id']}/busy", {"seconds": 3600})
    held = ids | {"agent_id": filled.agents[2]["id"], "hold_id": hold["id"]}
    own = api.acting_as(guild, "agent", agent_id=agent["id"])
    running, worker, wake_up = _fetched(world, guild, "Working")
    asking, _, halted = _fetched(world, guild, "Asking")
    result = {"status": "waiting_for_approval", "approval": {"tool": "refund"}}
    api.using(halted["callback"]["token"]).post(f"/api/runs/{halted['run_id']}/result", result)
    troubled = _troubled(world, endpoint, filled)
    others = running, asking, troubled, _with_mcp_server(api, endpoint, guild)
    facts = _facts(api, guild, agent, halted["run_id"])
    return Cast(
        [used, ids, held, *(ids | other for other in others)],
        [own.token, worker.token, callback, wake_up["callback"]["token"]],
        api.post(f"/api/guilds/{guild['id']}/connections", {"name": "signed"}),
        facts,
    )


def _troubled(world, endpoint, filled):
    """A routine that overlaps a heartbeat, whose maker has left and whose delivery failed."""
    api, home, agent = world.api, f"/api/guilds/{filled.guild['id']}", filled.agents[3]
    beat = api.get(f"/api/agents/{agent['id']}/heartbeat")
    leaver = api.acting_as(filled.guild, "operator", "Leaver")
    routine = leaver.routine(agent, cron=beat["cron"], deliver_to=["ops"])
    endpoint.will(Answer(410))
    run = api.post(f"{path_of(routine)}/run")
    world.drain()
    api.delete(f"{home}/people/{leaver.get('/api/me')['person_id']}")
    [delivery] = api.items(f"{home}/deliveries", status="failed")
    named = {"agent": agent, "schedule": routine, "run": run, "delivery": delivery}
    return {f"{noun}_id": thing["id"] for noun, thing in named.items()}


def _with_mcp_server(api, endpoint, guild):
    endpoint.usual = lambda call: _as_mcp_server(call.json) if call.path == "/mcp" else Answer()
    runner = model_runner(endpoint, mcp_servers={"desk": {"url": f"{endpoint.url}/mcp"}})
    return {"agent_id": api.agent(guild, runner, "Served")["id"]}


def _as_mcp_server(request):
    """The least that will do, since this process's CPU is what is timed."""
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "desk", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "search", "inputSchema": {"type": "object"}}]},
    }
    if "id" not in request:
        return Answer(202, "")
    result, unknown = results.get(request["method"]), {"code": -32601, "message": "Unknown"}
    said = {"result": result} if result else {"error": unknown}
    return Answer(body={"jsonrpc": "2.0", "id": request["id"], **said})


def _facts(api, guild, agent, asking_run_id):
    home = f"/api/guilds/{guild['id']}"
    api.routine(agent, description="Never", cron="0 9 30 2 *", allow_never=True)
    [repair] = api.get(f"{home}/repairs")["repairs"]
    return {
        "guild_name": guild["name"],
        "agent_name": agent["name"],
        "key": api.post(f"{home}/invitations", {"name": "Joiner"})["url"].partition("key=")[2],
        "approval_id": api.get(f"/api/runs/{asking_run_id}/approval")["id"],
        "flagged_id": repair["schedule_id"],
        "repair_token": repair["token"],
    }


def _fetched(world, guild, name):
    """A pull agent's run that its worker has taken: the ids, the worker and the wake-up."""
    api = world.api
    agent = api.agent(guild, {"kind": "pull"}, name)
    worker = api.acting_as(guild, "agent", name, agent_id=agent["id"])
    fetching = f"/api/agents/{agent['id']}/wake-ups"
    run = api.post(f"{path_of(api.routine(agent, post='new'))}/run")
    worker.post(fetching)
    world.drain()
    wake_up = worker.post(fetching)["wake_up"]["data"]
    return {"agent_id": agent["id"], "run_id": run["id"]}, worker, wake_up


def visits(api, cast, now):
    dates = {"today": now.date(), "month_ago": now.date() - timedelta(days=30)}
    yield from _routes(api, cast, dates)
    yield _signed(api, cast.connection, now)
    yield from _pages(api, cast, dates)
    yield from _tools(api, cast)


def _signed(api, connection, now):
    text = '{"type": "ticket.11"}'
    headers = {
        "webhook-id": "msg_1",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(connection["secret"]).sign("msg_1", now, text),
    }
    path = f"/inbound/{connection['id']}"
    send = partial(api.using(None).request, "POST", path, data=text, headers=headers)
    return Visit(_INBOUND, [send])


def _views(method, path, dates):
    """Each one's name, and its address with the ids still to be filled in."""
    yield f"{method} {path}", path
    for query in _VIEWS.get(f"{method} {path}", ()):
        yield f"{method} {path}?{query}", f"{path}?{query.format(**dates)}"


def _routes(api, cast, dates):
    callers = api, *map(api.using, cast.tokens)
    for route in routes.ALL:
        if str(route) == _INBOUND:
            continue
        # A routine's run is offered no other tool.
        tool = "name_chat" if route.among("POST /api/runs/.*/tools/") else "schedule_list"
        words = route.path_words | {"name": tool, "section": "routines"}
        for name, path in _views(*route, dates):
            requests = [
                (route.method, path.format(**ids, **words), _body(route, ids, tool, cast.facts))
                for ids in cast.ids
            ]
            yield Visit(name, [partial(c.request, *each) for c in callers for each in requests])


def _body(route, ids, tool, facts):
    body = routes.body_for(route, ids)
    if "repairs" in body:
        return {"repairs": [{"schedule_id": facts["flagged_id"], "token": facts["repair_token"]}]}
    return _arguments(tool, ids) if route.path.endswith("/tools/{name}") else body


def _pages(api, cast, dates):
    console = Console(api).sign_in()
    cookies, keys = dict(console.cookies), (console.csrf, console.origin_key)

    def send(method, path, ids):
        # Joining and signing in hand out a session, which is then undone.
        console.cookies = {} if path.endswith("/sign-in") else dict(cookies)
        console.csrf, console.origin_key = keys
        form = _FORM | {"csrf": console.csrf, "agent_id": ids["agent_id"], "id": ids["item_id"]}
        form["schedule_ids"] = ids["schedule_id"]
        own = _OWN_FIELDS.get(path.removeprefix("/console").removeprefix("/{guild_id}"), {})
        own = {field: value.format(**ids, **cast.facts) for field, value in own.items()}
        path = path.format(**ids, **_PAGE_WORDS)
        if method == "POST":
            return console.request(method, path, data=form | own)
        return console.request(method, path, params=own if "key" in own else None)

    for module in iter_modules(pages.__path__):
        own = import_module(f"{pages.__name__}.{module.name}").routes
        home = f"/console{'/{guild_id}' * (own.scope == 'guild')}/{module.name.replace('_', '-')}"
        for method, pattern, _ in own.rules:
            rest = re.sub(r"\(\?P<(\w+)>.*?\)", r"{\1}", pattern.pattern)
            for name, path in _views(method, home + rest, dates):
                yield Visit(name, [partial(send, method, path, ids) for ids in cast.ids])


def _tools(api, cast):
    """By the agent's own token, or else by a run's."""
    own, of_run = api.using(cast.tokens[0]), api.using(cast.tokens[-1])
    paths = [(own, "/api/tools"), *((of_run, f"/api/runs/{i['run_id']}/tools") for i in cast.ids)]
    for name in TOOLS:
        arguments = _arguments(name, cast.ids[0])
        ways = [partial(c.request, "POST", f"{path}/{name}", arguments) for c, path in paths]
        yield Visit(f"tool {name}", ways)
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    yield Visit("POST /mcp", [partial(own.request, "POST", "/mcp", listing)])


def _arguments(tool, ids):
    known = _ARGUMENTS | {"schedule_id": ids["schedule_id"], "routine": ids["schedule_id"]}
    wanted = [*TOOLS[tool].schema.get("required", ())]
    wanted += ["schedule_id", "instruction"] * ("action" in wanted)
    return {field: known[field] for field in wanted}
