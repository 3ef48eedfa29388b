"""The `routines` command."""

import sys

import typer

from shared.discovery import modules_in
from shared.rules.errors import Refusal

app = typer.Typer(
    help="Wake AI agents on a schedule.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in modules_in("infra.cli.commands"):
    app.add_typer(module.app)


def main() -> None:
    try:
        app()
    except Refusal as refusal:
        sys.exit(refusal.detail)
