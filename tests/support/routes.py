"""Every route of the OpenAPI document, and a sound request for each."""

import re
from typing import NamedTuple

from functions.api.json_api import description

DOCUMENT = description()
VALUES = {
    "contents": {},
    "cron": "0 10 * * *",
    "exit_status": 0,
    "kind": "webhook",
    "manifest": {"agents": [{"name": "Declared", "runner": {"kind": "echo"}}]},
    "owner": {"name": "Sync"},
    "prepare_url": "http://127.0.0.1/never-called",
    "role": "viewer",
    "runner": {"kind": "echo"},
    "seconds": 5,
    "status": "succeeded",
    "url": "http://127.0.0.1/never-called",
    "confirm": "PAUSE",
}
"""For the fields of a body that are required or are among ALSO_SENT. Any other gets a word."""
ALSO_SENT = ("cron", "confirm", "manifest", "contents", "prepare_url")
ID_FIELDS = {"agent_ids": "agent_id", "schedule_ids": "schedule_id", "ids": "item_id"}


class Route(NamedTuple):
    method: str
    path: str

    def __str__(self):
        return f"{self.method} {self.path}"

    def among(self, pattern):
        return bool(re.match(pattern, str(self)))

    @property
    def operation(self):
        return DOCUMENT["paths"][self.path][self.method.lower()]

    @property
    def schema(self):
        content = self.operation.get("requestBody", {}).get("content", {})
        name = content.get("application/json", {}).get("schema", {}).get("$ref", "")
        return DOCUMENT["components"]["schemas"].get(name.rpartition("/")[2], {})

    @property
    def path_ids(self):
        return re.findall(r"{(\w+_id)}", self.path)

    @property
    def path_words(self):
        """For the parts of its path that are not ids."""
        named = {p["name"]: p["schema"] for p in self.operation.get("parameters", ())}
        return {
            name: named[name].get("enum", ["list_schedules"])[0]
            for name in re.findall(r"{(\w+)(?<!_id)}", self.path)
        }

    @property
    def places(self):
        """Wherever it takes an id."""
        query = [p["name"] for p in self.operation.get("parameters", ()) if p["in"] == "query"]
        named = [("query", name) for name in query]
        named += [("body", name) for name in self.schema.get("properties", ())]
        others = [(part, n) for part, n in named if n.endswith("_id") or n in ID_FIELDS]
        return [("path", name) for name in self.path_ids] + others


ALL = [Route(m.upper(), path) for path, methods in DOCUMENT["paths"].items() for m in methods]


def body_for(route, ids):
    fields = route.schema.get("properties", {})
    body = {}
    for name in (*route.schema.get("required", ()), *filter(fields.get, ALSO_SENT)):
        is_id = name.endswith("_id") or name in ID_FIELDS
        body[name] = id_for(name, ids) if is_id else VALUES.get(name, "word")
    if "repairs" in body:
        body["repairs"] = [{"schedule_id": ids["schedule_id"], "token": "word"}]
    return body


def id_for(name, ids):
    return [ids[ID_FIELDS[name]]] if name in ID_FIELDS else ids[name]
