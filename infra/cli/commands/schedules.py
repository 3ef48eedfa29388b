"""`routines add`, `list`, `show`, `edit` and `delete`."""

from typing import Annotated

from typer import Argument, Option, Typer

from infra.cli.options import (
    AgentOption,
    GuildOption,
    JsonOption,
    RoutineArgument,
    SetOption,
    YesOption,
    ZoneOption,
)
from infra.cli.text import confirm, say, tell
from shared.rules.errors import Invalid

app = Typer()
When = Annotated[
    str | None,
    Option(metavar="TIMING", help='"weekdays at 9", "in 2 hours", a cron line or an RRULE.'),
]
Cron = Annotated[
    str | None, Option(metavar="FIELDS", help="Five fields, in UTC unless --timezone.")
]
On = Annotated[str | None, Option(metavar="EVENT", help="The type of event that starts it.")]
Instruction = Annotated[
    str | None,
    Option("--instruction", "-i", metavar="TEXT", help="What the agent is told. - reads it in."),
]
DeliverTo = Annotated[
    list[str] | None, Option(metavar="CHANNEL", help="Where its output goes. Repeatable.")
]


@app.command()
def add(
    name: Annotated[str, Argument(metavar="NAME", help="What it is called in lists.")],
    when: When = None,
    cron: Cron = None,
    on: On = None,
    instruction: Instruction = None,
    agent: AgentOption = None,
    timezone: ZoneOption = None,
    deliver_to: DeliverTo = None,
    paused: Annotated[bool, Option("--paused", help="Create it paused.")] = False,
    settings: SetOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a routine.

    \b
    routines add "Morning digest" --when "weekdays at 9" -i "Sum up the night."

    Without --instruction the agent is told the name.
    """
    from infra.cli.inputs import given, text_or_input, with_settings
    from infra.cli.session import Session
    from infra.cli.showing.routines import show_saved

    told = name if instruction is None else text_or_input(instruction)
    fields = given(description=name, instruction=told, when=when, cron=cron, timezone=timezone)
    fields |= given(event=on and {"type": on}, deliver_to=deliver_to, paused=paused)
    if not (when or cron or on or settings):
        raise Invalid('Say when it runs: --when "weekdays at 9", --cron FIELDS or --on EVENT.')
    session = Session(guild, as_json)
    path = f"/api/agents/{session.agent(agent)['id']}/schedules"
    routine = session.client.post(path, with_settings(fields, settings))
    session.answer(routine, lambda: show_saved("Added", routine, session.zone))
    if not session.guild["routines_enabled"]:
        tell("Warning: This guild's routines are switched off. See `routines guilds on`.")


@app.command("list")
def list_routines(
    words: Annotated[
        list[str] | None, Argument(metavar="[WORDS]...", help="In its name or instruction.")
    ] = None,
    agent: AgentOption = None,
    status: Annotated[
        str | None, Option(metavar="WORD", help="active, paused, auto-paused, held or ended.")
    ] = None,
    health: Annotated[
        str | None, Option(metavar="WORD", help="ok, never-runs, needs-repair or overlap.")
    ] = None,
    source: Annotated[
        str | None, Option(metavar="WORD", help="routine, trigger, heartbeat, or a job's.")
    ] = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """List routines, soonest first."""
    from infra.cli.inputs import given
    from infra.cli.session import Session
    from infra.cli.showing.routines import show_list

    session = Session(guild, as_json)
    filters = given(agent_id=session.agent_id(agent), status=status, health=health, source=source)
    filters |= given(q=" ".join(words or ()) or None)
    rows = session.all("overview", **filters)
    none = "No routine matches." if filters else "No routines yet. Add one with `routines add`."
    session.answer(rows, (lambda: show_list(rows, session.zone)) if rows else none)


@app.command()
def show(
    routine: Annotated[str, Argument(metavar="ROUTINE", help="Its name or id, or a run's id.")],
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a routine, or a run."""
    from infra.cli.session import Session, is_id
    from infra.cli.showing import routines, runs

    session = Session(guild, as_json)
    if is_id(routine, "run"):
        session.near(routine)
        run = session.client.get(f"/api/runs/{routine}")
        session.answer(run, lambda: runs.show_one(session, run))
    else:
        row = session.routine(routine, agent)
        session.answer(row, lambda: routines.show_one(row, session.zone))


@app.command()
def edit(
    routine: RoutineArgument,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="A new name.")] = None,
    when: When = None,
    cron: Cron = None,
    on: On = None,
    instruction: Instruction = None,
    timezone: ZoneOption = None,
    deliver_to: DeliverTo = None,
    move_to: Annotated[str | None, Option(metavar="AGENT", help="Give it to another.")] = None,
    settings: SetOption = None,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a routine. What is left out stays."""
    from infra.cli.inputs import given, require_change, text_or_input, with_settings
    from infra.cli.session import Session, path_of
    from infra.cli.showing.routines import show_saved

    session = Session(guild, as_json)
    saved = row = session.routine(routine, agent)
    fields = given(when=when, cron=cron, timezone=timezone, instruction=text_or_input(instruction))
    fields |= given(event=on and (row["event"] or {}) | {"type": on})
    fields |= given(deliver_to=deliver_to and list(filter(None, deliver_to)))
    fields |= given(**{"name" if row["name"] else "description": name})
    if settings and not row["agent"]:
        row |= session.client.get(path_of(row))
    fields = with_settings(fields, settings, row)
    target = session.agent_id(move_to)
    if target and not row["controls"]["reassign"]["allowed"]:
        raise Invalid(row["controls"]["reassign"]["reason"])
    if fields or not target:
        saved = session.client.request("PATCH", path_of(row), require_change(fields))
    if target:
        saved = session.client.post(f"{path_of(row)}/reassign", {"agent_id": target})
    session.answer(saved, lambda: show_saved("Saved", saved, session.zone))


@app.command()
def delete(
    routine: RoutineArgument,
    yes: YesOption = False,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a routine. Its runs stay."""
    from infra.cli.session import Session, path_of

    session = Session(guild, as_json)
    row = session.routine(routine, agent)
    confirm(f'Delete "{row["title"]}" for good?', yes=yes)
    session.client.request("DELETE", path_of(row))
    session.answer({"deleted": row["id"]}, lambda: say(f'Deleted "{row["title"]}".'))
