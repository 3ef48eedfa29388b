"""The `routines` command. Only the command that is asked for is built, so that it starts fast."""

import sys
from functools import cache
from inspect import getdoc
from typing import Any

from typer import Typer
from typer.core import TyperGroup
from typer.main import get_group

from infra.cli.text import plain
from shared.discovery import modules_in
from shared.rules.errors import Refusal

_SECTIONS = {
    "Routines": "add list show edit pause resume skip delete heartbeat next",
    "Runs": "run runs cancel calendar why chat",
    "When something needs you": "attention resolve approve deny fix stop-all undo",
    "Setting up": "guilds agents channels tokens",
    "Events and hooks": "events connections lifecycles",
    "Files": "apply compile checklist import export",
    "Hosting": "serve work doctor invoke",
}
_HELP = ["-h", "--help"]
_PLAIN: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
}


@cache
def commands() -> dict[str, tuple[Typer, str]]:
    """By name: the app that has it, and the first sentence of its help."""
    found = {}
    for module in modules_in("infra.cli.commands"):
        for command in module.app.registered_commands:
            found[command.name or command.callback.__name__] = module.app, getdoc(command.callback)
        for group in module.app.registered_groups:
            found[group.name] = module.app, group.help
    return {
        name: (owner, (words or "").split("\n")[0].split(". ")[0].rstrip("."))
        for name, (owner, words) in found.items()
    }


def _built(name: str) -> Any:
    parent = Typer(**_PLAIN)
    parent.add_typer(commands()[name][0])
    return get_group(parent).commands[name]


class _OnDemand(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        # Typer suggests from these names when a command is misspelt.
        settings["commands"] = dict.fromkeys(commands())
        super().__init__(**settings)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return _built(cmd_name) if cmd_name in commands() else None

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = dict(commands())
        sections = {title: names.split() for title, names in _SECTIONS.items()}
        for title, names in (sections | {"Other": sorted(left)}).items():
            if rows := [(f"{name:<11}", left.pop(name)[1]) for name in names if name in left]:
                with formatter.section(title):
                    formatter.write_dl(rows)


app = Typer(cls=_OnDemand, no_args_is_help=True, **_PLAIN)


@app.callback()
def routines() -> None:
    """Wake AI agents on a schedule.

    Commands use the server in ROUTINES_URL and ROUTINES_TOKEN, or else the one that
    `routines serve` runs on this machine.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")
    try:
        if (name := "".join(sys.argv[1:2])) in commands():
            # Going through the group would have Typer import pydantic, even for a command's help.
            _built(name).main(sys.argv[2:], f"routines {name}", help_option_names=_HELP)
        else:
            app(help_option_names=_HELP)
    except Refusal as refusal:
        sys.exit(plain(refusal.detail))
