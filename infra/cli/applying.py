"""Sending a manifest, and putting the answer in words."""

import json
from collections import Counter
from collections.abc import Iterator

from infra.agent_files.compiling import Compiled
from infra.agent_files.mistakes import Mistakes
from infra.cli.client import Client, Json
from infra.cli.uploading import inline_or_uploaded
from shared.rules.errors import Conflict, Refusal

_SIGNS = {"create": "+", "update": "~", "pause": "-", "delete": "-", "drift": "!"}
_DONE = {"create": "created", "update": "updated", "pause": "paused", "delete": "deleted"}
_DRIFT = "Put the same change in the file, or apply with --force to overwrite it."


def send(client: Client, guild_id: str, compiled: Compiled, **switches: bool) -> Json:
    """What the server refuses is raised with its file and line."""
    body = inline_or_uploaded(client, guild_id, "manifest", compiled.manifest) | switches
    try:
        return client.post(f"/api/guilds/{guild_id}/apply", body)
    except Refusal as refusal:
        facts: Json = refusal.facts
        if problems := facts.get("problems"):
            raise Mistakes(compiled.locate(each, each["detail"]) for each in problems) from None
        if drift := facts.get("changes"):
            lines = [line for each in drift for line in _change(each, compiled)]
            raise Conflict("\n".join([*lines, "Nothing was changed."]), code="drift") from None
        raise


def in_words(applied: Json, compiled: Compiled) -> Iterator[str]:
    for change in applied["changes"]:
        yield from _change(change, compiled)
    for notice in applied["notices"]:
        words = f"Notice: {_subject(notice)}: {notice['detail']}"
        yield str(compiled.locate(notice, words)) if compiled.has(notice) else words
    counts = Counter(change["action"] for change in applied["changes"])
    parts = [
        f"{counts[action]} {f'to {action}' if applied['dry_run'] else done}"
        for action, done in _DONE.items()
        if counts[action]
    ]
    parts += [f"{counts['drift']} with drift"] * bool(counts["drift"])
    same = f" Automations unchanged: {applied['unchanged']}." * bool(applied["unchanged"])
    dry = " This was a dry run: nothing was written." * applied["dry_run"]
    yield f"{', '.join(parts) or 'No changes'}.{same}{dry}"


def _change(change: Json, compiled: Compiled) -> Iterator[str]:
    action = change["action"]
    detail = f": {change['detail']}" if change["detail"] else ""
    yield f"{_SIGNS[action]} {action} {_subject(change)}{detail}"
    for name, moved in change["fields"].items():
        before, after = (
            json.dumps(moved[each], ensure_ascii=False) for each in ("before", "after")
        )
        yield f"    {name}: {before} -> {after}"
    if secret := change["signing_secret"]:
        yield f"    Its signing secret, shown this once: {secret}"
    if action == "drift":
        yield f"    {compiled.locate(change, f'It was changed by hand. {_DRIFT}')}"


def _subject(subject: Json) -> str:
    of = f' of "{subject["agent"]}"' if subject["agent"] else ""
    return f'{subject["kind"]} "{subject["name"]}"{of}'
