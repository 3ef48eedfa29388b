"""`routines work`."""

from typing import Annotated

from typer import Argument, Option, Typer

from infra.cli.options import GuildOption

app = Typer()


@app.command(context_settings={"allow_interspersed_args": False})
def work(
    command: Annotated[list[str], Argument(help="After --, the program and its arguments.")],
    agent: Annotated[str, Option(help="The name or id of an agent whose runner is pull.")],
    guild: GuildOption = None,
    poll: Annotated[float, Option(min=0.05, max=60, help="Seconds between fetches.")] = 2,
    once: Annotated[bool, Option("--once", help="Exit after one wake-up.")] = False,
) -> None:
    """Be an agent: run COMMAND for each wake-up, with the message on its standard input."""
    from infra.cli.client import connect
    from infra.worker.working import Worker

    client = connect()
    Worker(client, client.agent(client.guild(guild), agent), command).work(poll, once=once)
