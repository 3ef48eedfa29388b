"""The options that many commands share."""

from typing import Annotated

from typer import Argument, Context, Option

GuildOption = Annotated[
    str | None,
    Option(
        "--guild",
        metavar="GUILD",
        envvar="ROUTINES_GUILD",
        help="A guild's name or id, if there are several.",
    ),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
AgentOption = Annotated[
    str | None, Option("--agent", metavar="AGENT", help="An agent's name or id.")
]
ZoneOption = Annotated[
    str | None, Option("--timezone", metavar="ZONE", help="A zone such as Europe/Paris.")
]
NameOption = Annotated[str | None, Option("--name", metavar="NAME", help="A new name.")]
SetOption = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="FIELD=VALUE",
        help="Any other field of the HTTP API, as text or JSON: budget.usd=5. Repeatable.",
    ),
]
AgentArgument = Annotated[str, Argument(metavar="AGENT", help="Its name or id.")]
RoutineArgument = Annotated[str, Argument(metavar="ROUTINE", help="Its name or id.")]


def pass_on(context: Context, **options: object) -> bool:
    """Give a group's options to its subcommand. False if there is none."""
    if name := context.invoked_subcommand:
        context.default_map = {name: {key: value for key, value in options.items() if value}}
    return bool(name)
