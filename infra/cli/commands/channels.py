"""`routines channels`."""

import re
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option, Typer

from infra.cli.options import GuildOption, JsonOption, YesOption, pass_on

app, channels = Typer(), Typer()
app.add_typer(channels, name="channels", help="List, add and test the places that output goes to.")
Which = Annotated[str, Argument(metavar="CHANNEL", help="Its name or id.")]
Url = Annotated[str | None, Option("--url", metavar="URL", help="Asked for if left out.")]
Kind = Annotated[
    str | None,
    Option("--kind", metavar="KIND", help="slack, discord or webhook. Told from the address."),
]
_SERVICES = {
    "slack": r"https://hooks\.slack\.com/",
    "discord": r"https://(\w+\.)?discord(app)?\.com/",
}


@channels.callback(invoke_without_command=True)
def list_by_default(
    context: Context, guild: GuildOption = None, as_json: JsonOption = False
) -> None:
    if not pass_on(context, guild=guild, as_json=as_json):
        list_channels(guild, as_json)


@channels.command("list")
def list_channels(guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """List channels."""
    from infra.cli.display import Column, dim, table
    from infra.cli.session import Session

    session = Session(guild, as_json)
    found = sorted(session.all("channels"), key=lambda each: each["name"].casefold())
    columns = [
        Column("Name", least=14),
        Column("Kind"),
        Column("Host", least=16, spare=1),
        Column("Notifications", spare=2),
        Column("Id", spare=3),
    ]
    notified = session.guild["notification_channel"]
    rows = (
        [
            each["name"],
            each["kind"],
            each["host"],
            "yes" * (each["name"] == notified),
            dim(each["id"]),
        ]
        for each in found
    )
    none = "No channels yet. Add one with `routines channels add NAME`."
    session.answer(found, (lambda: table(columns, rows)) if found else none)


@channels.command()
def add(
    name: Annotated[str, Argument(metavar="NAME")],
    url: Url = None,
    kind: Kind = None,
    notify: Annotated[bool, Option("--notify", help="Send attention items here too.")] = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a channel."""
    from infra.cli.inputs import secret
    from infra.cli.session import Session

    session = Session(guild, as_json)
    path, url = f"{session.path}/channels", secret(url, "The channel's address")
    made = session.client.post(
        path, {"name": name, "kind": kind or _kind_of(url) or "webhook", "url": url}
    )
    session.answer(made, _saved("Added", made))
    if notify:
        session.client.request("PUT", session.path, {"notification_channel": made["name"]})


@channels.command()
def edit(
    channel: Which,
    url: Url = None,
    kind: Kind = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change where a channel leads."""
    from infra.cli.inputs import given, secret
    from infra.cli.session import Session

    session = Session(guild, as_json)
    path = f"/api/channels/{session.find('channel', channel)['id']}"
    url = secret(url, "The channel's address") if url or not kind else None
    saved = session.client.request("PATCH", path, given(url=url, kind=kind or _kind_of(url or "")))
    session.answer(saved, _saved("Saved", saved))


@channels.command("test")
def send_test(channel: Which, guild: GuildOption = None, as_json: JsonOption = False) -> None:
    """Send a test message. Exits with 1 unless it arrives."""
    from infra.cli.display import working
    from infra.cli.session import Session

    session = Session(guild, as_json)
    with working("Sending"):
        trial = session.client.post(f"/api/channels/{session.find('channel', channel)['id']}/test")
    session.answer(trial, trial["detail"])
    raise Exit(not trial["delivered"])


@channels.command()
def delete(
    channel: Which, yes: YesOption = False, guild: GuildOption = None, as_json: JsonOption = False
) -> None:
    """Delete a channel."""
    from infra.cli.session import Session

    warning = "Routines that deliver to it will stop."
    Session(guild, as_json).delete("channel", channel, warning, yes=yes)


def _kind_of(url: str) -> str | None:
    return next((kind for kind, start in _SERVICES.items() if re.match(start, url, re.I)), None)


def _saved(verb: str, channel: Any) -> str:
    words = f'{verb} the {channel["kind"]} channel "{channel["name"]}", at {channel["host"]}.'
    secret = channel["signing_secret"]
    return f"{words}\nIts signing secret, shown this once: {secret}" if secret else words
