"""`routines apply`, `routines compile` and `routines checklist`."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from infra.cli.options import GuildOption, JsonOption
from infra.cli.text import agrees, print_json, say
from shared.rules.errors import Invalid

app = Typer()
Files = Annotated[Path, Argument(metavar="PATH", help="An agent.md, or a folder with some in it.")]


@app.command()
def apply(
    path: Files,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show the difference.")] = False,
    prune: Annotated[bool, Option("--prune", help="Delete automations that are gone.")] = False,
    force: Annotated[bool, Option("--force", help="Overwrite what was changed by hand.")] = False,
    paused: Annotated[bool, Option("--paused", help="Create routines paused.")] = False,
    variables: Annotated[
        list[str] | None,
        Option("--env", metavar="NAME", help="A variable that the files may read. Repeatable."),
    ] = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring a guild in line with agent.md files."""
    from infra.agent_files.compiling import compile_files
    from infra.agent_files.environment import Environment
    from infra.cli.applying import in_words, send
    from infra.cli.client import connect

    allowed = {name.strip() for names in variables or () for name in names.split(",")}
    if any("=" in name for name in allowed):
        raise Invalid("--env takes only a name. Set its value in the environment.")
    environment = Environment(os.environ, allowed, lambda use: agrees(f"{use} Allow it?"))
    compiled = compile_files(path, environment, datetime.now(UTC))
    client = connect()
    switches = {"dry_run": dry_run, "prune": prune, "force": force, "paused": paused}
    applied = send(client, client.guild(guild)["id"], compiled, **switches)
    print_json(applied) if as_json else say("\n".join(in_words(applied, compiled)))
    if paused and not dry_run and not as_json:
        say("`routines checklist` lists what waits to be resumed.")
    if not dry_run and any(change["action"] == "drift" for change in applied["changes"]):
        raise Exit(1)


@app.command("compile")
def compile_manifest(
    path: Files, as_json: Annotated[bool, Option("--json", hidden=True)] = True
) -> None:
    """Check agent.md files and print their manifest as JSON. Needs no server and no secrets."""
    from infra.agent_files.compiling import compile_files
    from infra.agent_files.printing import printable

    now = datetime.now(UTC)
    print_json(printable(compile_files(path, None, now).manifest, now))


@app.command()
def checklist(
    dismiss: Annotated[
        list[str] | None, Option(metavar="ROUTINE", help="Take one off the list, still paused.")
    ] = None,
    dismiss_all: Annotated[bool, Option("--dismiss-all", help="Take them all off.")] = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what a recipe left paused. `apply --paused` puts routines on this list."""
    from infra.cli.client import connect, named

    client = connect()
    path = f"/api/guilds/{client.guild(guild)['id']}/checklist"
    shown = client.get(path)
    if dismiss or dismiss_all:
        routines = [item | {"id": item["schedule_id"]} for item in shown["items"]]
        ids = [named(routines, name, "routine on the checklist")["id"] for name in dismiss or ()]
        shown = client.post(f"{path}/dismiss", {"schedule_ids": None if dismiss_all else ids})
    lines = [f"[ ] {i['name']} ({i['agent']['name']}): {i['label']}" for i in shown["items"]]
    print_json(shown) if as_json else say("\n".join(lines) or "Nothing waits on the checklist.")
