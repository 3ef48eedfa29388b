"""Which function answers an address: `/console/[<guild>/]<page module>/<its own pattern>`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Literal, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from functions.api.console import pages
from functions.api.console.catalogue import t
from functions.api.replies import Reply
from shared.rules.errors import NotFound

ROOT = "/console"
View = Callable[..., Reply]
V = TypeVar("V", bound=View)
Scope = Literal["guild", "account", "public"]
"""Under a guild's address; outside any guild; or outside any guild and with no session needed."""


class Match(NamedTuple):
    view: View
    arguments: dict[str, str]
    scope: Scope
    page: str
    guild_id: str | None


@dataclass
class Routes:
    """A view takes the `Visit`, and each `<name>` of its pattern as a keyword."""

    scope: Scope = "guild"
    rules: list[tuple[str, re.Pattern[str], View]] = field(default_factory=list)

    def get(self, pattern: str = "") -> Callable[[V], V]:
        return self._add("GET", pattern)

    def post(self, pattern: str = "") -> Callable[[V], V]:
        return self._add("POST", pattern)

    def _add(self, method: str, pattern: str) -> Callable[[V], V]:
        compiled = re.compile(re.sub(r"<(\w+)>", r"(?P<\1>[\\w.-]{1,64})", pattern), re.ASCII)

        def add(view: V) -> V:
            self.rules.append((method, compiled, view))
            return view

        return add


def find(method: str, path: str) -> Match:
    """The first rule that matches wins."""
    parts = path.strip("/").split("/")[1:]
    guild_id = parts.pop(0) if parts and re.fullmatch(r"gld_\w{1,60}", parts[0], re.ASCII) else None
    page, *rest = parts or ["home" if guild_id else "guilds"]
    if page in _pages():
        routes: Routes = import_module(f"{pages.__name__}.{page.replace('-', '_')}").routes
        for verb, pattern, view in routes.rules:
            found = pattern.fullmatch("".join(f"/{part}" for part in rest))
            if found and verb == method and bool(guild_id) == (routes.scope == "guild"):
                return Match(view, found.groupdict(), routes.scope, page, guild_id)
    raise NotFound(t("common.page"), t("common.check_address"))


def address(*parts: str, **query: object) -> str:
    """Leaves out the parameters that are None or empty."""
    given = {name: value for name, value in query.items() if value not in (None, "", [], ())}
    path = "/".join([ROOT, *(quote(part, safe="/") for part in parts if part)])
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def inside(target: str | None) -> str | None:
    """The target of a redirect, only if it is one of the console's own addresses."""
    return target if target and re.fullmatch(rf"{ROOT}([/?][\x21-\x7e]*)?", target) else None


@cache
def _pages() -> set[str]:
    return {module.name.replace("_", "-") for module in iter_modules(pages.__path__)}
