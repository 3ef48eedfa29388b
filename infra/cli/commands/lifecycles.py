"""`routines lifecycles`."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from infra.cli.options import GuildOption, JsonOption, YesOption, pass_on

app, lifecycles = Typer(), Typer()
app.add_typer(lifecycles, name="lifecycles", help="Register hooks to call around a run.")
Which = Annotated[str, Argument(metavar="LIFECYCLE", help="Its name or id.")]
Prepare = Annotated[str | None, Option(metavar="URL", help="Called before the agent.")]
Finalize = Annotated[str | None, Option(metavar="URL", help="Called with the outcome.")]


@lifecycles.callback(invoke_without_command=True)
def list_by_default(
    context: Context, guild: GuildOption = None, as_json: JsonOption = False
) -> None:
    if not pass_on(context, guild=guild, as_json=as_json):
        list_lifecycles(guild, as_json)


@lifecycles.command("list")
def list_lifecycles(guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """List lifecycles."""
    from infra.cli.display import Column, table
    from infra.cli.session import Session

    session = Session(guild, as_json)
    found = sorted(session.all("lifecycles"), key=lambda each: each["name"].casefold())
    columns = [Column("Name", least=14), Column("Prepare", least=20), Column("Finalize", least=20)]
    rows = ([each["name"], each["prepare_url"], each["finalize_url"]] for each in found)
    none = "No lifecycles yet. Add one with `routines lifecycles add NAME --prepare URL`."
    session.answer(found, (lambda: table(columns, rows)) if found else none)


@lifecycles.command()
def add(
    name: Annotated[str, Argument(metavar="NAME")],
    prepare: Prepare = None,
    finalize: Finalize = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Register a pair of hooks. Either may be left out."""
    from infra.cli.session import Session

    session = Session(guild, as_json)
    body = {"name": name} | _urls(prepare, finalize)
    made = session.client.post(f"{session.path}/lifecycles", body)
    secret = f"Its signing secret, shown this once: {made['signing_secret']}"
    session.answer(made, f'Added the lifecycle "{made["name"]}".\n{secret}')


@lifecycles.command()
def edit(
    lifecycle: Which,
    prepare: Prepare = None,
    finalize: Finalize = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a hook's address. An empty one removes the hook."""
    from infra.cli.inputs import require_change
    from infra.cli.session import Session

    session = Session(guild, as_json)
    path = f"/api/lifecycles/{session.find('lifecycle', lifecycle)['id']}"
    saved = session.client.request("PATCH", path, require_change(_urls(prepare, finalize)))
    session.answer(saved, f'Saved "{saved["name"]}".')


@lifecycles.command("rotate-secret")
def rotate_secret(lifecycle: Which, guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """Replace the hooks' signing secret. The old one stops signing at once."""
    from infra.cli.session import Session

    session = Session(guild, as_json)
    path = f"/api/lifecycles/{session.find('lifecycle', lifecycle)['id']}/rotate-secret"
    made = session.client.post(path)
    session.answer(made, made["signing_secret"])


@lifecycles.command()
def delete(
    lifecycle: Which, yes: YesOption = False, guild: GuildOption = None, as_json: JsonOption = False
) -> None:
    """Delete a lifecycle."""
    from infra.cli.session import Session

    warning = "Routines that name it will stop."
    Session(guild, as_json).delete("lifecycle", lifecycle, warning, yes=yes)


def _urls(prepare: str | None, finalize: str | None) -> dict[str, str | None]:
    urls = {"prepare_url": prepare, "finalize_url": finalize}
    return {name: url or None for name, url in urls.items() if url is not None}
