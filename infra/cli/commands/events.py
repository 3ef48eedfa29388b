"""`routines events`."""

from typing import Annotated, Any

from typer import Argument, Context, Exit, Option, Typer

from infra.cli.options import GuildOption, JsonOption, pass_on
from shared.rules.errors import Invalid

app, events = Typer(), Typer()
app.add_typer(events, name="events", help="See what became of events, and send or try one.")
Type = Annotated[str, Argument(metavar="TYPE", help="Such as ticket.opened.")]
Payload = Annotated[str, Argument(metavar="[PAYLOAD]", help="JSON. - reads it in.")]
From = Annotated[str | None, Option(metavar="NAME", help="As if it came from this connection.")]


@events.callback(invoke_without_command=True)
def list_by_default(
    context: Context, guild: GuildOption = None, as_json: JsonOption = False
) -> None:
    if not pass_on(context, guild=guild, as_json=as_json):
        list_events(guild=guild, as_json=as_json)


@events.command("list")
def list_events(
    routine: Annotated[str | None, Argument(metavar="[ROUTINE]", help="Only its own.")] = None,
    most: Annotated[int, Option("-n", min=1, metavar="N", help="How many.")] = 20,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """List events, newest first."""
    from itertools import islice

    from infra.cli.display import Column, table
    from infra.cli.session import Session
    from infra.cli.times import moment

    session = Session(guild, as_json)
    its_id = session.routine(routine)["id"] if routine else None
    found = list(islice(session.client.items(f"{session.path}/events", schedule_id=its_id), most))
    columns = [
        Column(f"Received ({session.zone})"),
        Column("Type", least=16),
        Column("Connection", spare=1),
        Column("Outcome", least=24),
        Column("Id", spare=2),
    ]
    rows = (
        [
            moment(each["received_at"], session.zone),
            *(each["type"], each["connection"], _outcome(each), each["event_id"]),
        ]
        for each in found
    )
    session.answer(found, (lambda: table(columns, rows)) if found else "No event has come.")


@events.command()
def send(
    event_type: Type,
    payload: Payload = "{}",
    event_id: Annotated[
        str | None, Option("--id", metavar="ID", help="Makes it safe to send again.")
    ] = None,
    connection: From = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Send an event."""
    from uuid import uuid4

    from infra.cli.session import Session

    session = Session(guild, as_json)
    event = _event(event_type, payload, connection) | {"id": event_id or str(uuid4())}
    started = session.client.post(f"{session.path}/events", event)
    none = "It started no run. `routines events` says why."
    session.answer(started, "\n".join(started["runs"]) or none)


@events.command("try")
def try_out(
    event_type: Type,
    payload: Payload = "{}",
    connection: From = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what each trigger would do, and start nothing. Exits with 1 if none would run."""
    from infra.cli.session import Session

    session = Session(guild, as_json)
    event = _event(event_type, payload, connection)
    tried = session.client.post(f"{session.path}/events/try", event)
    lines = [
        f"{each['name']} ({each['schedule_id']}): {each['detail']}" for each in tried["triggers"]
    ]
    session.answer(tried, "\n".join(lines) or "No routine is triggered by this type of event.")
    raise Exit(not any(each["would_run"] for each in tried["triggers"]))


def _event(event_type: str, payload: str, connection: str | None) -> dict[str, Any]:
    import json

    from infra.cli.inputs import given, text_or_input

    try:
        value = json.loads(text_or_input(payload) or "")
    except (ValueError, RecursionError):
        cure = """Give it as '{"priority": "high"}', or as - with < FILE."""
        raise Invalid(f"The payload is not JSON. {cure}") from None
    return given(type=event_type, payload=value, connection=connection)


def _outcome(event: Any) -> str:
    verdicts = event["triggers"]
    if event["reason"]:
        keys = dict.fromkeys(each["key"] for each in verdicts if each["key"])
        return str(event["detail"]) + f" See {', '.join(keys)}." * bool(keys)
    missed = {each["reason"] for each in verdicts} - {None, "filter", "connection"}
    return str(event["detail"]) + f" Not by all: {', '.join(sorted(missed))}." * bool(missed)
