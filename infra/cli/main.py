"""The `routines` command. Each command imports what it needs when it runs, so `--help` is quick."""

import sys

import typer

from infra.cli import serve

app = typer.Typer(
    help="Wake AI agents on a schedule.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(serve.serve)


@app.callback()
def _routines() -> None:
    pass


def main() -> None:
    from shared.rules.errors import Refusal

    try:
        app()
    except Refusal as refusal:
        sys.exit(refusal.detail)
