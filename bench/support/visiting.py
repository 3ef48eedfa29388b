"""A guild in use, and one request for each route, page and tool that the product has."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from bench.support.filling import fill
from functions.api.console import pages
from shared.engine.notices import raise_attention
from shared.operations.toolbox.offers import ALL as TOOLS
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.transaction import Transaction
from tests.support import routes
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
    """Those of a routine with a month behind it, and then those of a furnished guild."""
    agent_token: str
    callback_token: str


class Visit(NamedTuple):
    name: str
    ways: list[Callable]
    """Each sends it, as another caller or with other ids. The first that is accepted counts."""


def inhabit(world, endpoint, routines):
    """Besides its runs: a chat for every five routines, and an item and an event for each."""
    filled, api = fill(world, routines=routines - _FURNITURE * (routines > 100)), world.api
    guild, agent = filled.guild, filled.agents[0]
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
    routine = next(each for each in listed if each["description"] == "Routine 2")
    used = ids | {"agent_id": agent["id"], "schedule_id": routine["id"]}
    token = api.acting_as(guild, "agent", agent_id=agent["id"]).token
    return Cast([used, ids], token, callback)


def visits(api, cast, today):
    dates = {"today": today, "month_ago": today - timedelta(days=30)}
    yield from _routes(api, cast, dates)
    yield from _pages(api, cast, dates)
    yield from _tools(api.using(cast.agent_token), cast.ids[0])


def _views(method, path, dates):
    """Each one's name, and its address with the ids still to be filled in."""
    yield f"{method} {path}", path
    for query in _VIEWS.get(f"{method} {path}", ()):
        yield f"{method} {path}?{query}", f"{path}?{query.format(**dates)}"


def _routes(api, cast, dates):
    callers = api, api.using(cast.agent_token), api.using(cast.callback_token)
    for route in routes.ALL:
        for name, path in _views(*route, dates):
            requests = [
                (route.method, path.format(**ids, **route.path_words), routes.body_for(route, ids))
                for ids in cast.ids
            ]
            yield Visit(name, [partial(c.request, *each) for c in callers for each in requests])


def _pages(api, cast, dates):
    """Forms are sent empty, so those that need a field are refused. Their routes are not."""
    console = Console(api).sign_in()
    cookies, form = dict(console.cookies), {"csrf": console.csrf}

    def send(method, path):
        console.cookies = dict(cookies)
        return console.request(method, path, data=form if method == "POST" else None)

    for module in iter_modules(pages.__path__):
        own = import_module(f"{pages.__name__}.{module.name}").routes
        home = f"/console{'/{guild_id}' * (own.scope == 'guild')}/{module.name.replace('_', '-')}"
        for method, pattern, _ in own.rules:
            rest = re.sub(r"\(\?P<(\w+)>.*?\)", r"{\1}", pattern.pattern)
            for name, path in _views(method, home + rest, dates):
                addresses = [path.format(**ids, **_PAGE_WORDS) for ids in cast.ids]
                yield Visit(name, [partial(send, method, address) for address in addresses])


def _tools(api, ids):
    known = _ARGUMENTS | {"schedule_id": ids["schedule_id"], "routine": ids["schedule_id"]}
    for name, spec in TOOLS.items():
        wanted = [*spec.schema.get("required", ())]
        wanted += ["schedule_id", "instruction"] * ("action" in wanted)
        arguments = {field: known[field] for field in wanted}
        yield Visit(f"tool {name}", [partial(api.request, "POST", f"/api/tools/{name}", arguments)])
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    yield Visit("POST /mcp", [partial(api.request, "POST", "/mcp", listing)])
