"""`routines serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from infra.local.folder import DEFAULT_PORT, Folder, default_folder

app = Typer()


@app.command()
def serve(
    port: Annotated[int, Option(min=0, max=65_535, help="0 takes any free port.")] = DEFAULT_PORT,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    data: Annotated[Path | None, Option(help="The data folder.  [default: ~/.routines]")] = None,
    public_url: Annotated[str | None, Option(help="Where agents call back.")] = None,
    demo: Annotated[
        bool, Option("--demo", help="Fill an empty store with a sample guild.")
    ] = False,
) -> None:
    """Run Routines on this machine."""
    from infra.local import server

    folder = Folder((data or default_folder()).expanduser().absolute())
    server.serve(server.Serving(folder, host, port, public_url, demo))
