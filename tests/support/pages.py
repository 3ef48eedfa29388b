"""Reading the console's pages as a browser would, and which pages the sample guild has."""

import html
import re
from html.parser import HTMLParser

from tests.support.console import at


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._select, self._area = {}, None, None

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        name = None if "disabled" in given else given.get("name")
        ticked = given.get("type") not in ("checkbox", "radio") or "checked" in given
        if tag == "input" and name and ticked:
            self.values[name] = given.get("value") or ""
        elif tag == "select":
            self._select = name
        elif tag == "option" and ("selected" in given or self._select not in self.values):
            self.values[self._select] = given["value"]
        self._area = name if tag == "textarea" else None

    def handle_data(self, data):
        if self._area:
            self.values[self._area], self._area = data.removeprefix("\n"), None


def form_in(reply):
    """What the fields of this page or dialog would send, untouched."""
    fields = _Fields()
    fields.feed(reply.text)
    return fields.values


def secret_in(reply):
    return html.unescape(re.search(r"<code>(.*?)</code>", reply.text)[1])


def sample_pages(api, guild):
    """The addresses of the pages for agents, runs and safety, each with something on it."""
    home = f"/api/guilds/{guild['id']}"
    agents = {agent["name"]: f"agents/{agent['id']}" for agent in api.items(f"{home}/agents")}
    runs = {(run["description"], run["status"]): run["id"] for run in api.runs(guild)}
    receipts = (
        ("Weekly support report", "succeeded"),
        ("Sync customer accounts", "failed"),
        ("Review refund requests", "waiting_for_approval"),
    )
    tabs = {"Scribe": ("", "chat"), "Triage": ("heartbeat", "settings"), "Scout": ("memory",)}
    paths = [
        *("agents", "runs", "runs?view=board", "runs?view=charts", "approvals", "proposals"),
        *("attention", "changes", "channels", "people", "tokens", "settings", "checklist"),
        "events",
        *(f"{agents[name]}/{tab}" for name in tabs for tab in tabs[name]),
        *(f"runs/{runs[which]}" for which in receipts),
    ]
    return [at(guild, path) for path in paths]
