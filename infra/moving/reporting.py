"""What an import did, for a person."""

import shlex
from collections import Counter
from collections.abc import Iterator

from infra.cli import display
from infra.cli.client import Json
from infra.cli.display import Column
from infra.cli.text import say
from shared.rules.english import counted

_NOUNS = {
    "settings": "guild",
    "channels": "channel",
    "connections": "connection",
    "lifecycles": "lifecycle",
    "agents": "agent",
    "texts": "skill or prompt",
    "chats": "chat",
    "routines": "routine",
}
_MOST_LISTED = 50


def show_import(items: list[Json], *, dry_run: bool) -> None:
    made = [each for each in items if each["outcome"] == "created"]
    routines = [each for each in made if each["section"] == "routines"]
    if 0 < len(routines) <= _MOST_LISTED:
        columns = [Column("From"), Column("Routine", least=20), Column("When", least=20)]
        display.table(columns, ([i.get("place"), i["name"], i["label"]] for i in routines))
        say()
    left = [each for each in items if each["outcome"] == "not-taken" and not each["secrets"]]
    noted = [each for each in items if each["outcome"] != "not-taken" and each["detail"]]
    _section("Not taken", [(_subject(each), each["detail"]) for each in left])
    _section("To know", [(_subject(each), each["detail"]) for each in noted])
    secrets = [(each, secret) for each in items for secret in each["secrets"]]
    _section(
        "Secrets to enter again",
        [
            (f"{_subject(i)}: {s['what']}", _cure(i, s["what"]))
            for i, s in secrets
            if not s["value"]
        ],
    )
    _section(
        "New, and shown this once. Give each to the other side",
        [(f"{_subject(i)}: {s['what']}", s["value"]) for i, s in secrets if s["value"]],
    )
    say(" ".join(_summary(items, len(left), dry_run)))
    if routines and not dry_run:
        say("Routines arrive paused. Stop the originals, then `routines resume --imported`.")


def _section(title: str, entries: list[tuple[str, str]]) -> None:
    if entries:
        display.line(display.bold(title))
        for subject, words in entries:
            say(f"  {subject}\n    {words}")
        say()


def _subject(item: Json) -> str:
    if place := item.get("place"):
        return f"{place.capitalize()}: {item['name']}"
    return f'{_NOUNS[item["section"]].capitalize()} "{item["name"]}"'


def _cure(item: Json, what: str) -> str:
    name = shlex.quote(item["name"])
    if item["section"] == "channels":
        return f"routines channels add {name} --kind {item['kind']}{' --notify' * item['notify']}"
    if item["section"] == "lifecycles":
        hook = what.removeprefix("key in ").removesuffix("_url")
        return f"routines lifecycles edit {name} --{hook} URL"
    edit = "routines agents edit" if item["section"] == "agents" else "routines edit"
    if what == "worker's token":
        return f"routines tokens add {name} --role agent --agent {name}"
    if what == "API key":
        return f"{edit} {name} --api-key -"
    if what.startswith("key in "):
        value = "URL" if what.endswith("url") else "VALUE"
        return f"{edit} {name} --set " + shlex.quote(
            f"runner.{what.removeprefix('key in ')}={value}"
        )
    header, _, server = what.removeprefix("header ").partition(" of the MCP server ")
    if server or item["section"] != "agents":
        path = f"runner.mcp_servers.{server}" if server else "runner"
        return f"{edit} {name} --set {shlex.quote(f'{path}.headers.{header}=VALUE')}"
    return f"{edit} {name} --header {shlex.quote(header)}"


def _summary(items: list[Json], left: int, dry_run: bool) -> Iterator[str]:
    things = [each for each in items if each["section"] != "settings"]
    made = Counter(each["section"] for each in things if each["outcome"] == "created")
    words = [counted(count, section.removesuffix("s")) for section, count in made.items()]
    yield f"{'Would import' if dry_run else 'Imported'} {', '.join(words) or 'nothing'}."
    if existing := sum(each["outcome"] == "existing" for each in things):
        yield f"Already here: {existing:,}."
    if left:
        yield f"Not taken: {left:,}."
