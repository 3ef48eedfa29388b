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
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.transaction import Transaction
from tests.support import routes
from tests.support.api import path_of
from tests.support.chats import DIGEST, REMINDER, Room
from tests.support.console import Console
from tests.support.furniture import furnish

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
    return Cast(
        [used, ids, held, ids | running, ids | asking],
        [own.token, worker.token, callback, wake_up["callback"]["token"]],
        api.post(f"/api/guilds/{guild['id']}/connections", {"name": "signed"}),
    )


def _fetched(world, guild, name):
    """A pull agent's run that its worker has taken: the ids, the worker and the wake-up."""
    api = world.api
    agent = api.agent(guild, {"kind": "pull"}, name)
    worker = api.acting_as(guild, "agent", name, agent_id=agent["id"])
    fetching = f"/api/agents/{agent['id']}/wake-ups"
    run = api.post(f"{path_of(api.routine(agent))}/run")
    worker.post(fetching)
    world.drain()
    wake_up = worker.post(fetching)["wake_up"]["data"]
    return {"agent_id": agent["id"], "run_id": run["id"]}, worker, wake_up


def visits(api, cast, now):
    dates = {"today": now.date(), "month_ago": now.date() - timedelta(days=30)}
    yield from _routes(api, cast, dates)
    yield _signed(api, cast.connection, now)
    yield from _pages(api, cast, dates)
    yield from _tools(api.using(cast.tokens[0]), cast.ids[0])


def _signed(api, connection, now):
    text = '{"type": "ticket.11"}'
    headers = {
        "webhook-id": "msg_1",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(connection["secret"]).sign("msg_1", now, text),
    }
    path = f"/inbound/{connection['id']}"
    send = partial(api.using(None).request, "POST", path, data=text, headers=headers)
    return Visit("POST /inbound/{connection_id}, signed", [send])


def _views(method, path, dates):
    """Each one's name, and its address with the ids still to be filled in."""
    yield f"{method} {path}", path
    for query in _VIEWS.get(f"{method} {path}", ()):
        yield f"{method} {path}?{query}", f"{path}?{query.format(**dates)}"


def _routes(api, cast, dates):
    callers = api, *map(api.using, cast.tokens)
    for route in routes.ALL:
        words = route.path_words | {"name": "schedule_list"}
        for name, path in _views(*route, dates):
            requests = [
                (route.method, path.format(**ids, **words), routes.body_for(route, ids))
                for ids in cast.ids
            ]
            yield Visit(name, [partial(c.request, *each) for c in callers for each in requests])


def _pages(api, cast, dates):
    """Every form is sent the same few fields, and so some are refused for want of their own."""
    console = Console(api).sign_in()
    cookies = dict(console.cookies)

    def send(method, path, ids):
        console.cookies = dict(cookies)
        form = _FORM | {"csrf": console.csrf, "agent_id": ids["agent_id"], "id": ids["item_id"]}
        form["schedule_ids"] = ids["schedule_id"]
        path = path.format(**ids, **_PAGE_WORDS)
        return console.request(method, path, data=form if method == "POST" else None)

    for module in iter_modules(pages.__path__):
        own = import_module(f"{pages.__name__}.{module.name}").routes
        home = f"/console{'/{guild_id}' * (own.scope == 'guild')}/{module.name.replace('_', '-')}"
        for method, pattern, _ in own.rules:
            rest = re.sub(r"\(\?P<(\w+)>.*?\)", r"{\1}", pattern.pattern)
            for name, path in _views(method, home + rest, dates):
                yield Visit(name, [partial(send, method, path, ids) for ids in cast.ids])


def _tools(api, ids):
    known = _ARGUMENTS | {"schedule_id": ids["schedule_id"], "routine": ids["schedule_id"]}
    for name, spec in TOOLS.items():
        wanted = [*spec.schema.get("required", ())]
        wanted += ["schedule_id", "instruction"] * ("action" in wanted)
        arguments = {field: known[field] for field in wanted}
        yield Visit(f"tool {name}", [partial(api.request, "POST", f"/api/tools/{name}", arguments)])
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    yield Visit("POST /mcp", [partial(api.request, "POST", "/mcp", listing)])
