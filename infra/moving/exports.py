"""Fetching a guild as one document, and fitting such a document to another guild."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

from infra.cli.client import Json
from infra.cli.session import Session, is_id
from shared.rules.errors import Invalid
from shared.rules.exports import SECTIONS, rehomed
from shared.rules.ids import derived_id, guild_of
from shared.rules.manifest import name_key
from shared.rules.zones import iso

FORMAT = "routines-export"
_VERSION = 1
_HEADING = ("format", "version", "exported_at", "guild_id")
Contents = dict[str, list[Any]]


def fetch(session: Session) -> Json:
    # Read from the last, so that whatever is made meanwhile never names something left out.
    sections = {
        name: list(session.client.items(f"{session.path}/export/{name}"))
        for name in reversed(SECTIONS)
    }
    now = iso(datetime.now(UTC).replace(microsecond=0))
    heading = dict(zip(_HEADING, (FORMAT, _VERSION, now, session.guild["id"]), strict=True))
    return heading | {name: sections[name] for name in SECTIONS}


def check(document: Json) -> None:
    """Only the outline. The server checks each item."""
    if document.get("version") != _VERSION:
        raise Invalid(f"version: This reads only the number {_VERSION}. For a later one, upgrade.")
    if not is_id(str(document.get("guild_id")), "gld"):
        raise Invalid("guild_id: This is missing or has been changed. Export again.")
    for name, items in document.items():
        if name not in (*_HEADING, *SECTIONS):
            raise Invalid(f"{name[:60]}: An export has no such section. Check its spelling.")
        listed = isinstance(items, list) and all(isinstance(item, dict) for item in items)
        if name in SECTIONS and not listed:
            raise Invalid(f"{name}: Give a list of objects.")
    for name in ("agents", "chats", "routines"):
        ids = Counter(str(item.get("id")) for item in document.get(name, ()) if "id" in item)
        if twice := [its_id for its_id, count in ids.items() if count > 1]:
            raise Invalid(f"{name}: Two have the id {twice[0][:40]}. Change the end of one.")


def fitted(document: Json, guild_id: str, present: list[Json]) -> Contents:
    """With the ids that its items have in this guild, whose agents are `present`.

    An agent is taken to be the one here that has its name, if no other has that name.
    """
    source, agents = document["guild_id"], document.get("agents", [])
    here, there = (_by_sole_name(some) for some in (present, agents))
    ids = {agent["id"] for agent in present}
    matched = {}
    for agent_id in (str(agent.get("id")) for agent in agents):
        if guild_of(agent_id) == source:
            own = rehomed(agent_id, source, guild_id, {})
            namesake = next((here.get(name) for name in there if there[name] == agent_id), None)
            matched[agent_id] = own if own in ids else namesake or own
    for old, new in list(matched.items()):
        # A trigger's filter may name a heartbeat, whose id follows from its agent's.
        heartbeat = derived_id("sch", guild_id, new, "heartbeat")
        matched[derived_id("sch", source, old, "heartbeat")] = heartbeat
    return {name: rehomed(document.get(name, []), source, guild_id, matched) for name in SECTIONS}


def _by_sole_name(agents: list[Json]) -> dict[str, str]:
    names = [name_key(str(agent.get("name"))) for agent in agents]
    counts = Counter(names)
    return {
        name: str(agent.get("id"))
        for name, agent in zip(names, agents, strict=True)
        if counts[name] == 1
    }
