"""`routines pause`, `resume`, `skip`, `stop-all`, `undo` and `fix`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

from infra.cli.options import AgentOption, GuildOption, JsonOption, RoutineArgument, YesOption
from infra.cli.text import confirm, print_json, say, tell
from shared.rules.english import counted
from shared.rules.errors import Invalid

if TYPE_CHECKING:
    from infra.cli.session import Session

app = Typer()


@app.command()
def pause(
    routines: Annotated[list[str], Argument(metavar="ROUTINE...", help="Names or ids.")],
    until: Annotated[
        str | None,
        Option(metavar="TIME", help="When it resumes by itself: 2027-03-01 09:00, tomorrow 9am."),
    ] = None,
    yes: YesOption = False,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Pause routines. Runs under way finish."""
    from infra.cli.session import Session, path_of
    from infra.cli.times import in_full

    session = Session(guild, as_json)
    rows = [session.routine(name, agent) for name in routines]
    for row in rows:
        if warning := row["controls"]["pause"]["warning"]:
            confirm(f'{warning} Pause "{row["title"]}"?', yes=yes)
    if not until:
        _switch(session, "pause", rows, acknowledge=True)
        return
    if not until.lstrip()[:4].isdigit():
        from infra.cli.previewing import instant_of

        until = instant_of(until, str(session.zone), "--until", datetime.now(UTC))
    saved = []
    for row in rows:
        patch = {"paused_until": until} | ({} if row["agent"] else {"acknowledge": True})
        saved.append(routine := session.client.request("PATCH", path_of(row), patch))
        if not as_json:
            say(f'Paused "{row["title"]}" until {in_full(routine["paused_until"], session.zone)}.')
    if as_json:
        print_json({"count": len(saved), "schedule_ids": [r["id"] for r in saved], "skipped": []})


@app.command()
def resume(
    routines: Annotated[
        list[str] | None, Argument(metavar="[ROUTINE]...", help="Names or ids.")
    ] = None,
    imported: Annotated[
        bool, Option("--imported", help="All that are paused only because they were imported.")
    ] = False,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Resume routines. Slots that passed meanwhile are not made up."""
    from infra.cli.session import Session

    if not routines and not imported:
        raise Invalid("Name the routines to resume, or give --imported.")
    session = Session(guild, as_json)
    rows = [session.routine(name, agent) for name in routines or ()]
    if imported:
        paused = session.all("overview", status="paused", agent_id=session.agent_id(agent))
        rows += [row for row in paused if row["paused_by"] == "import"]
    if rows:
        _switch(session, "resume", rows)
    else:
        session.answer({"count": 0, "schedule_ids": [], "skipped": []}, "No import is paused.")


@app.command()
def skip(
    routine: RoutineArgument,
    undo: Annotated[bool, Option("--undo", help="Put the skipped slots back.")] = False,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Skip a routine's next run."""
    from infra.cli.session import Session, path_of
    from infra.cli.showing.routines import show_saved

    session = Session(guild, as_json)
    path = f"{path_of(session.routine(routine, agent))}/skip"
    saved = session.client.request("DELETE", path) if undo else session.client.post(path)
    verb = "Took back the skip of" if undo else "Skipped one run of"
    session.answer(saved, lambda: show_saved(verb, saved, session.zone))


@app.command("stop-all")
def stop_all(
    agent: Annotated[
        str | None, Option("--agent", metavar="AGENT", help="Only this agent's.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what it would pause.")] = False,
    yes: YesOption = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Pause every routine at once. It can be undone for 15 minutes."""
    from infra.cli.session import Session

    session = Session(guild, as_json)
    scope, path = {"agent_id": session.agent_id(agent)}, f"{session.path}/breaker"
    if dry_run or not yes:
        preview = session.client.post(path, scope | {"dry_run": True})
        warnings = [f'"{each["name"]}": {each["warning"]}' for each in preview["pause_warnings"]]
        words = "\n".join([preview["detail"], *warnings])
        if dry_run:
            session.answer(preview, words)
            return
        tell(words)
        whose = session.agent_name(scope["agent_id"]) or session.guild["name"]
        confirm(f'Stop all of "{whose}"?', yes=False, word=None if agent else "PAUSE")
    batch = session.client.post(path, scope | {"confirm": "PAUSE"})
    session.answer(batch, f"{batch['summary']}. `routines undo` takes it back for 15 minutes.")


@app.command()
def undo(
    batch: Annotated[
        str | None, Argument(metavar="[BATCH]", help="An id, if there is more than one.")
    ] = None,
    only_list: Annotated[bool, Option("--list", help="Only list what can be undone.")] = False,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Undo the latest stop-all, fix, pause or resume. That is possible for 15 minutes."""
    from infra.cli.client import named
    from infra.cli.session import Session
    from infra.cli.times import from_now

    session = Session(guild, as_json)
    session.near(batch)
    batches = [each for each in session.client.get(f"{session.path}/batches") if each["count"]]
    batches.sort(key=lambda each: each["created_at"], reverse=True)
    lines = [
        f"{each['id']}  {each['summary']}, by {each['by']['name']} {from_now(each['created_at'])}"
        for each in batches
    ]
    if only_list:
        session.answer(batches, "\n".join(lines) or "There is nothing to undo.")
        return
    if not batches:
        raise Invalid("There is nothing to undo from the last 15 minutes. See `routines resume`.")
    chosen = named(batches, batch, "batch to undo") if batch else batches[0]
    me = session.client.get("/api/me")
    if not batch and chosen["by"].get("person_id") != me["person_id"]:
        raise Invalid("\n".join(["The latest is someone else's. Give the id to undo:", *lines]))
    undone = session.client.post(f"{session.path}/batches/{chosen['id']}/undo")
    restored = counted(undone["restored"], "routine")
    session.answer(undone, f"Undid: {chosen['summary']}. Restored {restored}.")
    _fail_for(undone["skipped"], _titles(session) if undone["skipped"] else {})


@app.command()
def fix(
    routine: Annotated[
        str | None, Argument(metavar="[ROUTINE]", help="Its name or id. All, if left out.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show the repairs.")] = False,
    yes: YesOption = False,
    agent: AgentOption = None,
    guild: GuildOption = None,
    as_json: JsonOption = False,
) -> None:
    """Repair routines that cannot run. Exits with 1 if any is left that needs a decision."""
    from infra.cli.session import Session
    from infra.cli.showing.routines import show_repairs

    session = Session(guild, as_json)
    its_id = session.routine(routine, agent)["id"] if routine else None
    preview = session.client.get(f"{session.path}/repairs", schedule_id=its_id)
    titles = _titles(session, health="never-runs,needs-repair", agent_id=session.agent_id(agent))
    repairs, left = (
        [each for each in preview[part] if each["schedule_id"] in titles]
        for part in ("repairs", "skipped")
    )
    result = {"count": 0, "repairs": repairs, "skipped": left}
    if not as_json:
        show_repairs(result, titles, session.zone)
    if dry_run or not repairs:
        session.answer(result, "" if repairs or left else "Nothing needs fixing.")
        raise Exit(bool(left))
    confirm(f"Repair {counted(len(repairs), 'routine')}?", yes=yes)
    tokens = [{key: each[key] for key in ("schedule_id", "token")} for each in repairs]
    done = session.client.post(f"{session.path}/repairs", {"repairs": tokens})
    words = f"Repaired {counted(done['count'], 'routine')}. `routines undo` takes it back."
    session.answer(result | done | {"skipped": left + done["skipped"]}, words)
    _fail_for(done["skipped"], titles)
    raise Exit(bool(left))


def _switch(session: "Session", action: str, rows: list[Any], **more: bool) -> None:
    """Asking for what is already so is no failure."""
    from infra.cli.times import in_full

    titles = {row["id"]: row["title"] for row in rows}
    body = {"schedule_ids": list(titles), **more}
    result = session.client.post(f"{session.path}/schedules/{action}", body)
    settled = ("paused", "auto-paused") if action == "pause" else ("active", "held")
    already = {row["id"] for row in rows if row["status"] in settled} - {*result["schedule_ids"]}
    lines = [f'"{titles[each]}" is already {settled[0]}.' for each in titles if each in already]
    changed = [titles[each] for each in result["schedule_ids"]]
    if changed:
        what = f'"{changed[0]}"' if len(changed) == 1 else counted(len(changed), "routine")
        lines.append(f"{action.title()}d {what}.")
    if action == "resume" and changed:
        only = result["schedule_ids"][0] if len(changed) == 1 else None
        now = session.all(
            "overview", schedule_id=only, health=None if only else "never-runs,needs-repair"
        )
        for row in (row for row in now if row["id"] in result["schedule_ids"]):
            if row["health"]["detail"]:
                tell(f'Warning: "{row["title"]}" cannot run. {row["health"]["detail"]}')
            elif row["next_run_at"]:
                lines.append(f"Next run: {in_full(row['next_run_at'], session.zone)}.")
    session.answer(result, "\n".join(lines))
    _fail_for([each for each in result["skipped"] if each["schedule_id"] not in already], titles)


def _titles(session: "Session", **filters: object) -> dict[str, str]:
    return {row["id"]: row["title"] for row in session.all("overview", **filters)}


def _fail_for(skipped: list[Any], titles: dict[str, str]) -> None:
    for each in skipped:
        tell(f'Left "{titles.get(each["schedule_id"], each["schedule_id"])}": {each["detail"]}')
    if skipped:
        raise Exit(1)
