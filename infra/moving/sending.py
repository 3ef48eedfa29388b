"""Sending what was read, in parts that each fit a request, and gathering the answers."""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from rich.console import Console
from rich.progress import track

from infra.cli.client import Json
from infra.cli.session import Session
from infra.cli.text import tell
from infra.cli.uploading import inline_or_uploaded
from infra.moving import exports
from infra.moving.crontab import read_crontab
from infra.moving.drafts import Draft, Left
from infra.moving.exports import Contents
from infra.moving.reading import Source
from infra.moving.scheduler import read_schedule
from shared.rules.ids import derived_id
from shared.rules.uploads import PART_CHARACTERS
from shared.rules.zones import zone_name

_ITEMS_A_PART = 50


def add_guild_if_none(session: Session, document: Json, name: str | None) -> None:
    if not any(session.client.items("/api/guilds")):
        settings = document.get("settings") or [{}]
        body = {"name": name or settings[0].get("name") or "Imported"}
        tell(f'Added the guild "{session.client.post("/api/guilds", body)["name"]}".')


def import_export(session: Session, document: Json, *, dry_run: bool) -> Iterator[Json]:
    contents = exports.fitted(document, session.guild["id"], session.agents)
    notified = [each.get("notification_channel") for each in contents["settings"]]
    for sent, arrival in _sent(session, contents, dry_run):
        if arrival["section"] == "channels":
            arrival |= {"kind": sent.get("kind"), "notify": sent.get("name") in notified}
        # A channel is expected to stay behind. It is listed among the secrets to enter.
        yield arrival | {"failed": arrival["outcome"] == "not-taken" and not arrival["secrets"]}


def import_foreign(
    session: Session,
    source: Source,
    agent: Json,
    timezone: str | None,
    *,
    system: bool,
    dry_run: bool,
) -> list[Json]:
    """In the order of the file."""
    found: list[Draft | Left]
    if source.kind == "crontab":
        local = timezone or agent["timezone"] or session.guild["timezone"]
        found = list(
            read_crontab(source.content, local and zone_name(local, "--timezone"), system=system)
        )
    else:
        now = datetime.now(UTC)
        found = [read_schedule(each, number, now) for number, each in enumerate(source.content, 1)]
    routines = [
        each.fields
        | {"id": derived_id("sch", agent["guild_id"], agent["id"], each.identity)}
        | {"agent_id": agent["id"]}
        for each in found
        if isinstance(each, Draft)
    ]
    arrivals = iter([arrival for _, arrival in _sent(session, {"routines": routines}, dry_run)])
    return [_placed(each, arrivals) for each in found]


def _placed(found: Draft | Left, arrivals: Iterator[Json]) -> Json:
    if isinstance(found, Draft):
        arrival = next(arrivals)
        return arrival | {"place": found.place, "failed": arrival["outcome"] == "not-taken"}
    return {
        "section": "routines",
        "name": found.text,
        "outcome": "not-taken",
        "id": None,
        "detail": found.reason,
        "label": None,
        "secrets": [],
        "place": found.place,
        "failed": found.matters,
    }


def _sent(session: Session, contents: Contents, dry_run: bool) -> Iterator[tuple[Json, Json]]:
    """Each item with the answer to it. A dry run goes whole, since it keeps nothing of a part."""
    parts = [contents] if dry_run else list(_parts(contents))
    console = Console(stderr=True)
    quiet = len(parts) < 2 or not sys.stderr.isatty()
    for part in track(parts, "Importing", disable=quiet, console=console, transient=True):
        body = inline_or_uploaded(session.client, session.guild["id"], "contents", part)
        answer = session.client.post(f"{session.path}/import", body | {"dry_run": dry_run})
        yield from zip((i for items in part.values() for i in items), answer["items"], strict=True)


def _parts(contents: Contents) -> Iterator[Contents]:
    part: dict[str, list[Any]] = {}
    count = size = 0
    for section, items in contents.items():
        for item in items:
            its_size = len(json.dumps(item))
            if part and (count == _ITEMS_A_PART or size + its_size > PART_CHARACTERS * 1.9):
                yield part
                part, count, size = {}, 0, 0
            part.setdefault(section, []).append(item)
            count, size = count + 1, size + its_size
    if part:
        yield part
