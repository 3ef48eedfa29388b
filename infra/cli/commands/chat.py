"""`routines chat`."""

import sys
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from infra.cli.options import GuildOption, JsonOption
from infra.cli.text import ask, tell
from shared.rules.errors import Refusal

app = Typer()


@app.command()
def chat(
    agent: Annotated[
        str | None, Argument(metavar="[AGENT]", help="Its name or id, if there are several.")
    ] = None,
    message: Annotated[
        list[str] | None,
        Argument(metavar="[MESSAGE]...", help="Send this, print the answer, exit."),
    ] = None,
    new: Annotated[bool, Option("--new", help="Start afresh, with no history.")] = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Talk to an agent. Your last chat with it from a terminal goes on."""
    from infra.cli.chatting import Conversation
    from infra.cli.inputs import text_or_input
    from infra.cli.session import Session

    session = Session(guild, as_json)
    talk = Conversation(session, session.agent(agent), new=new)
    if message or not sys.stdin.isatty():
        raise Exit(not talk.send(text_or_input(" ".join(message or "-")) or ""))
    talk.recall()
    tell("Ctrl-D leaves. An empty line looks for new messages.")
    while (line := ask("> ")) is not None:
        try:
            talk.send(line, named=True) if line else talk.catch_up(named=True)
        except Refusal as refusal:
            tell(refusal.detail)
        except KeyboardInterrupt:
            tell("The agent goes on. An empty line looks for its answer.")
    tell("")
