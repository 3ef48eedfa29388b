"""The options that many commands share."""

from typing import Annotated

from typer import Option

GuildOption = Annotated[
    str | None,
    Option("--guild", envvar="ROUTINES_GUILD", help="A guild's name or id, if there are several."),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
