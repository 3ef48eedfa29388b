"""`routines run`, `runs` and `cancel`."""

from typing import Annotated

from typer import Argument, Option, Typer

from infra.cli.options import AgentOption, GuildOption, JsonOption, RoutineArgument
from infra.cli.text import print_json, tell
from shared.rules.errors import Invalid

app = Typer()


@app.command()
def run(
    routine: RoutineArgument,
    wait: Annotated[
        bool, Option("--wait", "-w", help="Print its output, and exit with 1 unless it succeeds.")
    ] = False,
    timeout: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="Wait this long, then exit with 3.")
    ] = None,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a routine now. Its plan, and any pause, stay as they are."""
    from infra.cli.following import finished, report
    from infra.cli.session import Session, path_of

    session = Session(guild, as_json)
    row = session.routine(routine, agent)
    started = session.client.post(f"{path_of(row)}/run", {})
    if wait or timeout is not None:
        report(session, finished(session, started, timeout))
    else:
        session.answer(started, f'Asked for a run of "{row["title"]}": {started["id"]}')


@app.command()
def runs(
    routine: Annotated[
        str | None, Argument(metavar="[ROUTINE]", help="Only this routine's.")
    ] = None,
    agent: AgentOption = None,
    status: Annotated[
        str | None, Option(metavar="WORD", help="Such as failed, skipped or running.")
    ] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, metavar="N", help="How many.")] = 20,
    follow: Annotated[
        bool, Option("--follow", "-f", help="Go on printing runs as they start and end.")
    ] = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """List runs, newest first, or follow them."""
    from infra.cli.following import followed, newest
    from infra.cli.session import Session
    from infra.cli.showing.runs import show_line, show_list

    session = Session(guild, as_json)
    filters = {
        "schedule_id": session.routine(routine, agent)["id"] if routine else None,
        "agent_id": session.agent_id(agent),
        "status": status and "_".join(status.lower().replace("-", " ").split()),
    }
    if not follow:
        found = newest(session, limit, **filters)
        none = "No run matches." if any(filters.values()) else "No runs yet."
        session.answer(found, (lambda: show_list(session, found)) if found else none)
        return
    tell(f"Following runs, with times in {session.zone}. Ctrl-C stops.")
    for each in followed(session, limit, **filters):
        if as_json:
            print_json(each, indent=None)
        else:
            show_line(each, session.zone)


@app.command()
def cancel(
    run: Annotated[str, Argument(metavar="RUN", help="Its id, or its routine's name or id.")],
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Cancel a run."""
    from infra.cli.following import newest
    from infra.cli.session import Session, is_id

    session = Session(guild, as_json)
    if not is_id(run, "run"):
        row = session.routine(run, agent)
        latest = newest(session, 200, schedule_id=row["id"])
        going = [each["id"] for each in latest if not each["finished_at"]]
        if not going:
            raise Invalid(f'"{row["title"]}" has no run to cancel.')
        run = row["active_run_id"] if row["active_run_id"] in going else going[-1]
    cancelled = session.client.post(f"/api/runs/{run}/cancel")
    session.answer(cancelled, f"Cancelled {run}.")
