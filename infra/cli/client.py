"""The server as commands see it: over HTTP, with names in place of ids."""

import json
import os
import secrets
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlencode

import urllib3

from infra.local.folder import DEFAULT_PORT, Folder, default_folder
from shared.rules.errors import Invalid, Refusal, Unauthenticated, Unavailable

Json = Any
_TIMEOUT = urllib3.Timeout(connect=5, read=60)
# Only what cannot have arrived is sent again, and a token never follows a redirect.
_RETRIES = urllib3.Retry(connect=2, read=0, status=0, other=0, redirect=False, backoff_factor=0.2)


class Client:
    """An error reply is raised as a `Refusal`, with its `status` among the facts."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url.strip().rstrip("/")
        self._token = token.strip()
        self._pool = urllib3.PoolManager(timeout=_TIMEOUT, retries=_RETRIES, maxsize=8)

    def get(self, path: str, **query: object) -> Json:
        given = {name: value for name, value in query.items() if value is not None}
        # An argument that was not UTF-8 holds lone surrogates.
        encoded = urlencode(given, errors="replace")
        return self.request("GET", f"{path}?{encoded}" if given else path)

    def post(self, path: str, body: Json = None) -> Json:
        return self.request("POST", path, body, {"Idempotency-Key": secrets.token_hex(16)})

    def items(self, path: str, **query: object) -> Iterator[Json]:
        """A paged list, read as far as it is used."""
        cursor = None
        while True:
            page = self.get(path, **query, cursor=cursor)
            yield from page["items"]
            if not (cursor := page["next_cursor"]):
                return

    def request(
        self, method: str, path: str, body: Json = None, headers: Mapping[str, str] | None = None
    ) -> Json:
        sent = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        try:
            reply = self._pool.request(
                method,
                self.url + path,
                body=None if body is None else json.dumps(body),
                headers={**sent, **(headers or {})},
            )
        except (urllib3.exceptions.HTTPError, ValueError):
            cure = "Start `routines serve`, or check ROUTINES_URL and ROUTINES_TOKEN."
            raise Unavailable(f"No answer from {self.url}. {cure}") from None
        return self._read(reply)

    def guild(self, name: str | None) -> Json:
        guilds = list(self.items("/api/guilds"))
        if name:
            return named(guilds, name, "guild")
        if len(guilds) == 1:
            return guilds[0]
        if not guilds:
            raise Invalid("There is no guild yet. Make one with `routines guilds add NAME`.")
        raise Invalid(f"Say which guild with --guild: {_choices(guilds)}.")

    def agent(self, guild: Json, name: str) -> Json:
        return named(self.items(f"/api/guilds/{guild['id']}/agents"), name, "agent")

    def _read(self, reply: urllib3.BaseHTTPResponse) -> Json:
        stranger = Unavailable(
            f"{self.url} answered {reply.status}, and not as Routines does. Check ROUTINES_URL."
        )
        try:
            body = reply.json() if reply.data else None
        except ValueError:
            raise stranger from None
        if reply.status < 300:
            return body
        if reply.status in (429, 500, 503, 504) and isinstance(body, dict) and "message" in body:
            # API Gateway's own reply, when it or Lambda throttles or the function times out.
            raise Unavailable(f"{self.url} answered {reply.status}: {body['message']}. Try again.")
        if not isinstance(body, dict) or "detail" not in body:
            raise stranger
        if reply.status == 401:
            raise Unauthenticated(f"{self.url} does not know this token. Check ROUTINES_TOKEN.")
        facts: Json = body | {"status": reply.status}
        raise Refusal(**facts)


def connect() -> Client:
    """The server in `ROUTINES_URL`, or the one on this machine.

    The data folder's token goes to that folder's own server only.
    """
    folder = Folder(default_folder())
    local = folder.url.read_text() if folder.url.exists() else f"http://127.0.0.1:{DEFAULT_PORT}"
    url, token = os.environ.get("ROUTINES_URL") or local, os.environ.get("ROUTINES_TOKEN")
    if not token and url.rstrip("/") == local and folder.token.exists():
        token = folder.token.read_text()
    if not token:
        raise Unauthenticated("Start `routines serve`, or set ROUTINES_URL and ROUTINES_TOKEN.")
    return Client(url, token)


def named(things: Iterable[Json], name: str, noun: str) -> Json:
    """The one with this id or name. Letter case and spacing do not matter."""
    every = list(things)
    exact = [thing for thing in every if name.strip() in (thing["id"], _title(thing))]
    matches = exact or [thing for thing in every if _plain(_title(thing)) == _plain(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        ids = ", ".join(thing["id"] + _whose(thing) for thing in matches[:10])
        raise Invalid(f'More than one {noun} is called "{name}". Use its id: {ids}.')
    by_title = {_plain(_title(thing)): thing for thing in every}
    near = [title for title in by_title if _plain(name) in title][:3]
    near = near or get_close_matches(_plain(name), by_title)
    known = f" Choose from {_choices(every)}." if every else ""
    known = f" Did you mean {_choices([by_title[each] for each in near])}?" if near else known
    raise Invalid(f'There is no {noun} called "{name}".{known}')


def _title(thing: Json) -> str:
    return str(thing.get("name") or thing.get("description") or "")


def _whose(thing: Json) -> str:
    return f" ({thing['agent']['name']})" if thing.get("agent") else ""


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def _choices(things: list[Json]) -> str:
    return ", ".join(f'"{_title(thing)}"' for thing in things[:10]) + ", …" * (len(things) > 10)
