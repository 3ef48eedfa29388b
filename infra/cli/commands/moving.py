"""`routines import` and `routines export`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from infra.cli.options import GuildOption, JsonOption
from infra.cli.text import json_bytes, print_json, tell
from shared.rules.english import counted
from shared.rules.errors import Invalid, Refusal

app = Typer()


@app.command("import")
def import_file(
    file: Annotated[Path, Argument(metavar="FILE", help="- is standard input.")],
    agent: Annotated[
        str | None,
        Option("--agent", metavar="AGENT", help="Who gets a crontab's or AWS's schedules."),
    ] = None,
    timezone: Annotated[
        str | None, Option("--timezone", metavar="ZONE", help="That of a crontab's machine.")
    ] = None,
    system: Annotated[
        bool, Option("--system", help="The crontab has a user column, as in /etc/cron.d.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what it would do.")] = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import a crontab, AWS schedules or an export, all paused.

    \b
    crontab -l | routines import - --timezone Europe/Paris
    aws scheduler get-schedule --name nightly | routines import -

    Nothing is overwritten, so it is safe to repeat. Exits with 1 if a schedule is not taken.
    """
    from infra.cli.session import Session
    from infra.moving.reading import read_source
    from infra.moving.reporting import show_import
    from infra.moving.sending import add_guild_if_none, import_export, import_foreign

    source, session = read_source(file), Session(guild, as_json)
    if source.kind != "crontab" and (timezone or system):
        raise Invalid("--timezone and --system are for a crontab. This file names its own zones.")
    if source.kind == "export" and agent:
        raise Invalid("An export brings its own agents. Leave out --agent.")
    items: list[Any] = []

    def report() -> None:
        done = {"dry_run": dry_run, "items": items}
        session.answer(done, lambda: show_import(items, dry_run=dry_run))

    if source.kind == "export":
        if not dry_run:
            add_guild_if_none(session, source.content, guild)
        try:
            items.extend(import_export(session, source.content, dry_run=dry_run))
        except (Refusal, KeyboardInterrupt):
            # What has arrived may have secrets that are shown only now.
            if items:
                report()
                tell("The import stopped partway. Importing again finishes it.")
            raise
    else:
        path = file.absolute()
        system = system or path == Path("/etc/crontab") or path.parent.name == "cron.d"
        owner = session.agent(agent)
        items += import_foreign(session, source, owner, timezone, system=system, dry_run=dry_run)
    report()
    raise Exit(any(each["failed"] for each in items))


@app.command()
def export(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Standard output, if left out.")
    ] = None,
    guild: GuildOption = None,
    as_json: Annotated[bool, Option("--json", hidden=True)] = True,
) -> None:
    """Write a guild's definitions, cursors and Memory, without secrets."""
    from infra.cli.display import working
    from infra.cli.session import Session
    from infra.moving.exports import fetch

    with working("Exporting"):
        document = fetch(session := Session(guild))
    if not file or str(file) == "-":
        print_json(document)
    else:
        _write(file, json_bytes(document))
    things = (counted(len(document[f"{noun}s"]), noun) for noun in ("agent", "routine"))
    tell(f'Exported "{session.guild["name"]}": {" and ".join(things)}.')


def _write(file: Path, data: bytes) -> None:
    """For its owner alone, and whole or not at all, so that an earlier export is never lost."""
    try:
        if file.exists() and not file.is_file():
            file.write_bytes(data)
            return
        file = file.resolve()
        draft = file.with_name(f".{file.name}.{os.getpid()}")
        try:
            draft.touch(mode=0o600)
            draft.write_bytes(data)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}. Check the path.") from None
