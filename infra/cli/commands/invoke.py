"""`routines invoke`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from infra.local.folder import Folder
from shared.rules.errors import Invalid

app = Typer()


@app.command()
def invoke(
    function: Annotated[str, Argument(help="api, ticker or fire.")],
    event: Annotated[Path, Option("--event", "-e", exists=True, dir_okay=False, help="As JSON.")],
    data: Annotated[Path, Option(help="The data folder.")] = Path(".routines/invoke"),
    seconds: Annotated[int, Option(min=6, max=900, help="The ticker's time limit.")] = 65,
) -> None:
    """Run one function on one event, as `sam local invoke` does, but without Docker."""
    name = function.lower().removesuffix("function")
    if name not in ("api", "ticker", "fire"):
        raise Invalid(f'There is no function "{function}". Choose api, ticker or fire.')

    # As with SAM, logs and metrics go to standard error and only the reply to standard output.
    with redirect_stdout(sys.stderr):
        from infra.local import invoking

        reply = invoking.invoke(name, event, Folder(data.expanduser().absolute()), seconds)
    print(json.dumps(reply, indent=2, ensure_ascii=False))
