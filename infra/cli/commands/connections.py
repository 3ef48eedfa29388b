"""`routines connections`."""

from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from infra.cli.options import GuildOption, JsonOption, YesOption, pass_on

app, connections = Typer(), Typer()
app.add_typer(connections, name="connections", help="Give a sender of events a signed address.")
Which = Annotated[str, Argument(metavar="CONNECTION", help="Its name or id.")]
Own = Annotated[
    str | None,
    Option("--secret", metavar="SECRET", help="If the sender makes its own. - asks for it."),
]


@connections.callback(invoke_without_command=True)
def list_by_default(
    context: Context, guild: GuildOption = None, as_json: JsonOption = False
) -> None:
    if not pass_on(context, guild=guild, as_json=as_json):
        list_connections(guild, as_json)


@connections.command("list")
def list_connections(guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """List connections."""
    from infra.cli.display import Column, table
    from infra.cli.session import Session

    session = Session(guild, as_json)
    found = sorted(session.all("connections"), key=lambda each: each["name"].casefold())
    columns = [Column("Name", least=14), Column("Kind"), Column("Address")]
    rows = ([each["name"], each["kind"], each["url"]] for each in found)
    none = "No connections yet. Add one with `routines connections add NAME`."
    session.answer(found, (lambda: table(columns, rows)) if found else none)


@connections.command()
def add(
    name: Annotated[str, Argument(metavar="NAME")],
    kind: Annotated[
        str | None,
        Option("--kind", metavar="KIND", help="github, or standard for Standard Webhooks."),
    ] = None,
    own: Own = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a connection, and print its address and its secret. One named github is of that kind."""
    from infra.cli.session import Session

    session = Session(guild, as_json)
    kind = kind or ("github" if name.strip().lower() == "github" else "standard")
    body = {"name": name, "kind": kind.lower()} | _secret(own)
    made = session.client.post(f"{session.path}/connections", body)
    session.answer(made, _for_the_sender(made, shown=not own))


@connections.command("rotate-secret")
def rotate_secret(
    connection: Which, own: Own = None, guild: GuildOption = None, as_json: JsonOption = False
) -> None:
    """Replace a connection's secret. The old one stops working at once."""
    from infra.cli.session import Session

    session = Session(guild, as_json)
    path = f"/api/connections/{session.find('connection', connection)['id']}/rotate-secret"
    made = session.client.post(path, _secret(own))
    session.answer(made, _for_the_sender(made, shown=not own))


@connections.command()
def delete(
    connection: Which,
    yes: YesOption = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a connection."""
    from infra.cli.session import Session

    Session(guild, as_json).delete("connection", connection, "Its address will close.", yes=yes)


def _secret(own: str | None) -> dict[str, str]:
    from infra.cli.inputs import secret

    return {"secret": secret(own, "The sender's secret")} if own else {}


def _for_the_sender(connection: Any, *, shown: bool) -> str:
    lines = [
        f'Saved the {connection["kind"]} connection "{connection["name"]}". Give the sender:',
        f"Its address: {connection['url']}",
        f"Its secret, shown this once: {connection['secret']}",
    ]
    return "\n".join(lines if shown else lines[:2])
