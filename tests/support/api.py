"""A caller of the HTTP API, over a socket or by API Gateway events."""

import base64
import io
from urllib.parse import parse_qs, urlsplit

import requests
from requests.adapters import BaseAdapter

ADMIN_TOKEN = "admin-token-for-the-tests"
ECHO = {"kind": "echo"}
_TIMINGS = {"cron", "window", "at", "every", "rrule", "when", "event"}


def gateway_event(method, url, headers=None, body=b""):
    parts = urlsplit(url)
    headers = {name.lower(): value for name, value in (headers or {}).items()}
    query = parse_qs(parts.query, keep_blank_values=True)
    return {
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": parts.path,
        "rawQueryString": parts.query,
        "queryStringParameters": {name: ",".join(values) for name, values in query.items()},
        "cookies": [part.strip() for part in headers.pop("cookie", "").split(";") if part],
        "headers": headers,
        "requestContext": {
            "stage": "$default",
            "http": {"method": method, "path": parts.path, "sourceIp": "127.0.0.1"},
        },
        "body": base64.b64encode(body.encode() if isinstance(body, str) else body).decode(),
        "isBase64Encoded": True,
    }


class EventAdapter(BaseAdapter):
    """Lets `requests` call a handler as API Gateway would."""

    def __init__(self, handle):
        super().__init__()
        self._handle = handle

    def send(self, request, **_):
        event = gateway_event(request.method, request.url, request.headers, request.body or b"")
        reply = self._handle(event)
        text = reply.get("body") or ""
        response = requests.Response()
        response.status_code, response.encoding = reply["statusCode"], "utf-8"
        response.request, response.url = request, request.url
        response.headers.update(reply["headers"])
        response.set_cookies = reply.get("cookies") or []
        response.raw = io.BytesIO(
            base64.b64decode(text) if reply.get("isBase64Encoded") else text.encode()
        )
        return response

    def close(self):
        pass


class Api:
    """`request` gives the raw reply. The verbs insist on success, and give the JSON."""

    def __init__(self, url, token=ADMIN_TOKEN, handle=None):
        self.url, self.token, self._handle = url, token, handle
        self._session = requests.Session()
        self._session.trust_env = False
        if handle:
            self._session.mount(url, EventAdapter(handle))

    def using(self, token):
        return Api(self.url, token, self._handle)

    def request(self, method, path, json=None, headers=None, **more):
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return self._session.request(
            method,
            self.url + path,
            json=json,
            headers=bearer | (headers or {}),
            allow_redirects=False,
            timeout=60,
            **more,
        )

    def ok(self, method, path, json=None, **more):
        reply = self.request(method, path, json, **more)
        assert 200 <= reply.status_code < 300, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def refused(self, status, method, path, json=None, **more):
        reply = self.request(method, path, json, **more)
        assert reply.status_code == status, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json()

    def get(self, path, **params):
        return self.ok("GET", path, params=params)

    def post(self, path, json=None, **more):
        return self.ok("POST", path, json, **more)

    def put(self, path, json=None):
        return self.ok("PUT", path, json)

    def patch(self, path, json):
        return self.ok("PATCH", path, json)

    def delete(self, path):
        return self.ok("DELETE", path)

    def items(self, path, **params):
        """Every page of a list."""
        page = self.get(path, **params)
        found = page["items"]
        while page["next_cursor"]:
            page = self.get(path, **params, cursor=page["next_cursor"])
            found += page["items"]
        return found

    def guild(self, name="Support", **fields):
        return self.post("/api/guilds", {"name": name, **fields})

    def agent(self, guild, runner=ECHO, name="Scribe", **fields):
        body = {"name": name, "runner": runner, **fields}
        return self.post(f"/api/guilds/{guild['id']}/agents", body)

    def routine(self, agent, **fields):
        """Daily at nine, unless a timing is given."""
        timing = {} if _TIMINGS & fields.keys() else {"cron": "0 9 * * *"}
        body = {"description": "Digest", "instruction": "Write the digest.", **timing, **fields}
        return self.post(f"/api/agents/{agent['id']}/schedules", body)

    def acting_as(self, guild, role, name=None, **fields):
        body = {"name": name or role.title(), "role": role, **fields}
        return self.using(self.post(f"/api/guilds/{guild['id']}/tokens", body)["token"])

    def runs(self, guild, **params):
        """Oldest first."""
        return self.items(f"/api/guilds/{guild['id']}/runs", **params)[::-1]


def path_of(routine):
    return f"/api/agents/{routine['agent_id']}/schedules/{routine['id']}"
