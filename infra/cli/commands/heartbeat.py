"""`routines heartbeat`."""

from typing import Annotated

from typer import Argument, Typer

from infra.cli.options import AgentOption, GuildOption, JsonOption, SetOption, ZoneOption
from infra.cli.text import tell

app = Typer()


@app.command()
def heartbeat(
    when: Annotated[str, Argument(metavar="TIMING", help='Such as "every 30 minutes".')],
    agent: AgentOption = None,
    timezone: ZoneOption = None,
    settings: SetOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Wake an agent at intervals, with no instruction.

    From then on it is the routine named Heartbeat, for `show`, `pause` and `delete`.
    """
    from infra.cli.inputs import given, with_settings
    from infra.cli.session import Session
    from infra.cli.showing.routines import show_saved

    session = Session(guild, as_json)
    path = f"/api/agents/{session.agent(agent)['id']}/heartbeat"
    fields = with_settings(given(when=when, timezone=timezone), settings)
    saved = session.client.request("PUT", path, fields)
    session.answer(saved, lambda: show_saved("Saved", saved, session.zone))
    for warning in filter(None, [saved["crowding"], *(o["detail"] for o in saved["overlaps"])]):
        tell(f"Warning: {warning}")
