"""One request to the console: who is asking, for which guild, and what they sent."""

import re
import secrets
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.routing import ROOT, address, inside
from functions.api.requests import Request
from shared.operations.access import require_admin, require_operator
from shared.operations.callers import Caller, Repeatable
from shared.operations.guilds import get_guild
from shared.operations.sessions import session_caller
from shared.rules.errors import Forbidden, Unauthenticated
from shared.rules.model import storable
from shared.rules.zones import find_zone, zone
from shared.vault import same_secret
from shared.views.guilds import GuildView

SESSION = "session"
current: ContextVar["Visit"] = ContextVar("visit")


class Visit:
    guild: GuildView
    """Set on a guild's pages."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.rt = request.rt
        self.now: datetime = request.rt.clock.now()
        self.page = ""
        self.guild_id = ""
        """Empty outside a guild's pages."""
        self.partial = "hx-request" in request.headers
        """Whether htmx is asking, for a part of a page."""
        self.secure = (
            request.rt.settings.reach == "public"
            or request.headers.get("x-forwarded-proto") == "https"
        )
        self.new_cookies: list[str] = []
        self.session = self.cookie(SESSION)

    @cached_property
    def signed_in(self) -> Caller | None:
        return session_caller(self.rt, self.session)

    @property
    def caller(self) -> Caller:
        if not self.signed_in:
            raise Unauthenticated(t("sign_in.needed"))
        return self.signed_in

    @property
    def once(self) -> Caller:
        """The caller, for one create that a double click or a reload must not make twice."""
        sent = self.rt.vault.sign("form", f"{self.request.path} {self.request.body.hex()}")
        return replace(self.caller, repeatable=Repeatable(sent, sent))

    def enter(self, guild_id: str) -> None:
        self.guild = get_guild(self.caller, guild_id)
        self.guild_id = guild_id

    @cached_property
    def query(self) -> Form:
        return Form.decode(self.request.event.get("rawQueryString") or "")

    @cached_property
    def form(self) -> Form:
        return Form.decode(self.request.body.decode(errors="replace"))

    @cached_property
    def zone(self) -> ZoneInfo:
        """The reader's: their browser's, else their own, else the guild's."""
        if name := find_zone(self.cookie("zone")):
            return zone(name)
        person = self.signed_in.person if self.signed_in else None
        own = person.timezone if person else None
        return zone(own or (self.guild.timezone if self.guild_id else None))

    @property
    def here(self) -> str:
        query = self.request.event.get("rawQueryString")
        return f"{self.request.path}?{query}" if query else self.request.path

    @property
    def came_from(self) -> str | None:
        """The console's page on which this was asked for."""
        path = "/" + self.request.headers.get("referer", "").partition("://")[2].partition("/")[2]
        return inside(path)

    def url(self, *parts: str, **query: object) -> str:
        """Of one of this guild's pages."""
        return address(self.guild_id, *parts, **query)

    def cannot(self, agent_id: str | None = None) -> str | None:
        """Why they may not make changes, or not to this agent. None if they may."""
        return _reason(lambda: require_operator(self.caller, agent_id))

    @property
    def cannot_guild(self) -> str | None:
        """Why they may not make a change that bears on the whole guild."""
        limited = self.caller.agent_ids is not None
        return self.cannot() or (t("common.only_some_agents") if limited else None)

    @property
    def cannot_admin(self) -> str | None:
        return _reason(lambda: require_admin(self.caller))

    def cookie(self, name: str) -> str:
        pairs = (each.partition("=") for each in self.request.event.get("cookies") or ())
        wanted = self.cookie_name(name)
        return next((storable(unquote(value)) for key, _, value in pairs if key == wanted), "")

    def cookie_name(self, name: str) -> str:
        """With the prefix, no other host and no plain connection can set it."""
        if self.secure:
            return f"__Host-routines-{name}"
        # A browser keeps one set of cookies for all of a host's ports.
        port = re.search(r":(\d{1,5})$", self.request.headers.get("host", ""), re.ASCII)
        return f"routines-{port[1]}-{name}" if port else f"routines-{name}"

    @property
    def cookie_scope(self) -> str:
        return "Path=/; SameSite=Lax; Secure" if self.secure else f"Path={ROOT}; SameSite=Lax"

    def set_cookie(self, name: str, value: str, seconds: int | None) -> None:
        """Zero seconds deletes it, and None keeps it until the browser closes."""
        parts = [f"{self.cookie_name(name)}={value}", self.cookie_scope, "HttpOnly"]
        parts += [f"Max-Age={seconds}"] * (seconds is not None)
        self.new_cookies.append("; ".join(parts))

    def csrf_token(self) -> str:
        """Differs each time, so that the size of a compressed page tells nothing about it."""
        return self._csrf(secrets.token_hex(8))

    def holds_csrf_token(self) -> bool:
        given = self.request.headers.get("x-csrf-token") or self.form["csrf"]
        return same_secret(given, self._csrf(given.partition(".")[0]))

    @property
    def origin_key(self) -> str:
        """What a change needs beside the cookie, on one machine. Empty when deployed.

        Any server on the same host can get a browser to send it the cookie. The key is handed over
        only at sign-in, and kept in the browser's storage, which belongs to one port.
        """
        local = self.rt.settings.reach == "local"
        return self.rt.vault.sign("origin", self.session) if local and self.session else ""

    def holds_origin_key(self) -> bool:
        given = self.request.headers.get("x-origin-key") or self.form["origin_key"]
        return not self.origin_key or same_secret(given, self.origin_key)

    def _csrf(self, salt: str) -> str:
        return f"{salt}.{self.rt.vault.sign('csrf', f'{salt} {self.session}')[:32]}"


def _reason(require: Callable[[], None]) -> str | None:
    try:
        require()
    except Forbidden as refusal:
        return refusal.detail
    return None
