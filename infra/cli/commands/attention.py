"""`routines attention`, `resolve`, `approve` and `deny`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from infra.cli.options import AgentOption, GuildOption, JsonOption, YesOption
from infra.cli.text import tell
from shared.rules.english import counted
from shared.rules.errors import Invalid

app = Typer()
Waiting = Annotated[
    str | None,
    Argument(metavar="[RUN]", help="Its id or its routine's name, or a proposal's id."),
]
Note = Annotated[str | None, Option(metavar="TEXT", help="For the agent.")]
_AT_ONCE = 50
_MOST_RESOLVED = 50


@app.command()
def attention(
    resolved: Annotated[bool, Option("--resolved", help="The latest that were resolved.")] = False,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what needs a person."""
    from itertools import islice

    from infra.cli.session import Session

    session = Session(guild, as_json)
    query = {"agent_id": session.agent_id(agent), "status": "resolved" if resolved else "open"}
    found = session.client.items(f"{session.path}/attention", **query)
    items = list(islice(found, _MOST_RESOLVED if resolved else None))
    none = "Nothing has been resolved." if resolved else "Nothing needs attention."
    session.answer(items, (lambda: _show(items)) if items else none)
    if not as_json:
        for warning in session.guild["warnings"]:
            tell(f"Warning: {warning}")


@app.command()
def resolve(
    items: Annotated[
        list[str] | None,
        Argument(metavar="[ITEM]...", help="Its id, or a routine's name for all of its items."),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every open item.")] = False,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Mark attention items as seen. That changes nothing else."""
    from infra.cli.session import Session
    from shared.rules.ids import guild_of

    if not items and not everything:
        raise Invalid("Give the items to resolve, or --all. `routines attention` lists them.")
    session, done = Session(guild, as_json), []
    session.near(items[0] if items else None)
    ids = []
    for name in items or ():
        if guild_of(name) != "gld_" and not name.startswith("sch_"):
            done.append(session.client.post(f"/api/attention/{name}/resolve"))
        else:
            its_id = session.routine(name, agent)["id"]
            ids += [each["id"] for each in session.all("attention", schedule_id=its_id)]
    if everything:
        ids = [each["id"] for each in session.all("attention", agent_id=session.agent_id(agent))]
    for at in range(0, len(ids), _AT_ONCE):
        body = {"ids": ids[at : at + _AT_ONCE]}
        done += session.client.post(f"{session.path}/attention/resolve", body)
    session.answer(done, f"Resolved {counted(len(done), 'item')}.")


@app.command()
def approve(
    run: Waiting = None,
    note: Note = None,
    yes: YesOption = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """See what a run or a proposal asks, and allow it."""
    from infra.cli.deciding import decide
    from infra.cli.session import Session

    decide(Session(guild, as_json), run, "approve", note, yes=yes)


@app.command()
def deny(
    run: Waiting = None,
    note: Note = None,
    yes: YesOption = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Refuse what a run or a proposal asks. A run goes on without it."""
    from infra.cli.deciding import decide
    from infra.cli.session import Session

    decide(Session(guild, as_json), run, "deny", note, yes=yes)


def _show(items: list[Any]) -> None:
    from infra.cli import display
    from infra.cli.times import from_now

    for item in items:
        asks = item["topic"] == "approval" and not item["resolved_at"]
        subject = item["proposal_id"] or item["run_id"]
        display.line(display.bold(item["title"]), display.dim(from_now(item["created_at"])))
        display.facts(
            {
                "  Detail": item["detail"],
                "  Decide": f"routines approve {subject}" if asks and subject else None,
                "  Run": None if asks else item["run_id"],
                "  Resolved by": item["resolved_by"],
                "  Id": display.dim(item["id"]),
            }
        )
        display.line()
    if not items[0]["resolved_at"]:
        tell(f"{counted(len(items), 'open item')}. Clear with `routines resolve ID`, or --all.")
