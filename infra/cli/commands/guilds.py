"""`routines guilds`."""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from infra.cli.options import (
    GuildOption,
    JsonOption,
    NameOption,
    SetOption,
    YesOption,
    ZoneOption,
    pass_on,
)
from infra.cli.text import confirm

app, guilds = Typer(), Typer()
app.add_typer(guilds, name="guilds", help="List, add, change and delete guilds.")
Which = Annotated[
    str | None, Argument(metavar="[GUILD]", help="Its name or id, if there are several.")
]


@guilds.callback(invoke_without_command=True)
def list_by_default(context: Context, as_json: JsonOption = False) -> None:
    if not pass_on(context, as_json=as_json):
        list_guilds(as_json)


@guilds.command("list")
def list_guilds(as_json: JsonOption = False) -> None:
    """List the guilds that your token can see."""
    from infra.cli.display import Column, dim, state, table
    from infra.cli.session import Session

    session = Session(as_json=as_json)
    found = sorted(session.client.items("/api/guilds"), key=lambda each: each["name"].casefold())
    columns = [
        Column("Name", least=16),
        Column("Zone", spare=1),
        Column("Routines"),
        Column("Notifies", least=10, spare=2),
        Column("Id", spare=3),
    ]
    rows = (
        [
            each["name"],
            each["timezone"] or "UTC",
            state("on" if each["routines_enabled"] else "off"),
            each["notification_channel"] or each["notifies"].replace("_", " "),
            dim(each["id"]),
        ]
        for each in found
    )
    none = "No guilds yet. Add one with `routines guilds add NAME`."
    session.answer(found, (lambda: table(columns, rows)) if found else none)


@guilds.command()
def add(
    name: Annotated[str, Argument(metavar="NAME")],
    timezone: ZoneOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a guild."""
    from infra.cli.inputs import given, with_settings
    from infra.cli.session import Session

    session = Session(as_json=as_json)
    fields = with_settings(given(name=name, timezone=timezone), settings)
    made = session.client.post("/api/guilds", fields)
    session.answer(made, f'Added the guild "{made["name"]}", in {made["timezone"] or "UTC"}.')


@guilds.command()
def edit(
    which: Which = None,
    name: NameOption = None,
    timezone: ZoneOption = None,
    notify: Annotated[
        str | None, Option(metavar="CHANNEL", help="Where attention items are sent.")
    ] = None,
    settings: SetOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a guild. What is left out stays."""
    from infra.cli.inputs import given, require_change, with_settings
    from infra.cli.session import Session

    session = Session(which or guild, as_json)
    fields = given(name=name, timezone=timezone, notification_channel=notify)
    fields = require_change(with_settings(fields, settings, session.guild))
    saved = session.client.request("PUT", session.path, fields)
    session.answer(saved, f'Saved "{saved["name"]}".')


@guilds.command()
def on(which: Which = None, guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """Switch a guild's routines back on."""
    _switch(which or guild, as_json, enabled=True)


@guilds.command()
def off(which: Which = None, guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """Hold all of a guild's routines, until it is switched on."""
    _switch(which or guild, as_json, enabled=False)


@guilds.command()
def delete(
    which: Annotated[str, Argument(metavar="GUILD", help="Its name or id.")],
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Delete a guild and all that it holds."""
    from infra.cli.client import named
    from infra.cli.session import Session

    session = Session(as_json=as_json)
    guild = named(session.client.items("/api/guilds"), which, "guild")
    confirm(f'Delete "{guild["name"]}" with its agents, routines and runs?', yes=yes, word="DELETE")
    session.client.request("DELETE", f"/api/guilds/{guild['id']}")
    session.answer({"deleted": guild["id"]}, f'Deleted "{guild["name"]}".')


def _switch(guild: str | None, as_json: bool, *, enabled: bool) -> None:
    from infra.cli.session import Session

    session = Session(guild, as_json)
    saved = session.client.request("PUT", session.path, {"routines_enabled": enabled})
    session.answer(saved, f'The routines of "{saved["name"]}" are {"on" if enabled else "off"}.')
