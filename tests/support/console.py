"""The console without a browser: its pages and forms, through the handler."""

import html
import re
from urllib.parse import urlsplit

from tests.support.api import ADMIN_TOKEN


def at(guild, path=""):
    return f"/console/{guild['id']}/{path}".rstrip("/")


def words_of(markup):
    """What a reader sees, on one line."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


class Console:
    """Keeps its cookies and its form keys. Each reply has `words`, and `to` if it redirects."""

    def __init__(self, api):
        self._api, self.cookies, self.csrf, self.origin_key = api.using(None), {}, "", ""

    def sign_in(self, token=ADMIN_TOKEN):
        assert self.request("POST", "/console/sign-in", data={"token": token}).status_code == 303
        self.get("/console/guilds/new")
        return self

    def request(self, method, path, headers=None, **more):
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        own = {"Cookie": cookies, "Accept-Encoding": "identity", "X-Origin-Key": self.origin_key}
        reply = self._api.request(method, path, headers=own | (headers or {}), **more)
        for cookie in reply.set_cookies:
            name, _, value = cookie.partition(";")[0].partition("=")
            self.cookies[name] = value
        if found := re.search(r'data-csrf="([^"]+)"', reply.text):
            self.csrf = found[1]
        reply.words = words_of(reply.text)
        reply.to = reply.headers.get("Location") or reply.headers.get("HX-Redirect")
        if found := re.search(r"#origin-key=(\w+)", reply.to or reply.text):
            self.origin_key, reply.to = found[1], reply.to and reply.to.removesuffix(found[0])
        return reply

    def get(self, path, **params):
        """A whole page, after any redirects."""
        return self._followed(self.request("GET", path, params=params))

    def part(self, path, **params):
        """As htmx asks."""
        return self.request("GET", path, {"HX-Request": "true"}, params=params)

    def post(self, path, **fields):
        """As a form is sent, after any redirects."""
        return self._followed(self.request("POST", path, data={"csrf": self.csrf} | fields))

    def act(self, path, **fields):
        """As htmx posts."""
        headers = {"HX-Request": "true", "X-CSRF-Token": self.csrf}
        return self.request("POST", path, headers, data=fields)

    def _followed(self, reply):
        while reply.to:
            reply = self.request("GET", reply.to)
        reply.path = urlsplit(reply.url).path
        return reply
