"""Waiting for runs, and watching for new ones."""

import time
from collections.abc import Iterator
from itertools import islice

from typer import Exit

from infra.cli.client import Json
from infra.cli.display import working
from infra.cli.session import Session
from infra.cli.showing.runs import why_not
from infra.cli.text import print_json, say, tell
from infra.cli.times import took
from shared.rules.errors import Unavailable
from shared.rules.markers import for_readers

STILL_GOING = 3
"""The exit code when a wait is given up."""
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
_MOST_OUTAGE = 60
_WATCHED = 50


def pause(seconds: float) -> None:
    time.sleep(seconds)


def finished(session: Session, run: Json, timeout: float | None = None) -> Json:
    """The run once it has ended, or as it stands at the timeout. A restart is waited out."""
    waited, outage, step = 0.0, 0.0, _FIRST_PAUSE
    began = time.monotonic()
    while not run["finished_at"] and (timeout is None or waited < timeout):
        status = run["status"]
        if status == "waiting_for_approval":
            tell(f"It waits for approval: `routines approve {run['id']}`, or `routines deny`.")
        words = "Waiting for its agent" if status == "queued" else status.replace("_", " ")
        with working(f"{words.capitalize()}. Ctrl-C leaves it running."):
            while run["status"] == status and (timeout is None or waited < timeout):
                pause(step)
                waited = max(waited + step, time.monotonic() - began)
                step = min(step * 1.5, _LONGEST_PAUSE)
                try:
                    run, outage = session.client.get(f"/api/runs/{run['id']}"), 0
                except Unavailable:
                    if (outage := outage + step) > _MOST_OUTAGE:
                        raise
    return run


def report(session: Session, run: Json) -> None:
    """Only the output goes to standard output. Exits with 0 only if the run succeeded."""
    if session.as_json:
        print_json(run)
    elif output := for_readers(run["output"]):
        say(output)
    if not run["finished_at"]:
        tell(f"{run['id']} is still {run['status'].replace('_', ' ')}, and goes on.")
        raise Exit(STILL_GOING)
    if run["status"] != "succeeded":
        tell(f"{run['id']} {run['status']}. {why_not(run)}")
        raise Exit(1)
    if not session.as_json:
        tell(f"Succeeded in {took(run)}.")


def newest(session: Session, most: int, **filters: object) -> list[Json]:
    runs = session.client.items(f"{session.path}/runs", limit=min(most, 200), **filters)
    return list(islice(runs, most))


def followed(session: Session, backlog: int, status: object, **filters: object) -> Iterator[Json]:
    """The latest runs, oldest first, and then each run whenever its status changes. Never ends."""
    first = newest(session, max(backlog, _WATCHED), **filters)
    seen = {run["id"]: run["status"] for run in first}
    going = {run["id"] for run in first if not run["finished_at"]}
    # Asking the server for one status would have it read the whole history at every poll.
    yield from reversed(
        newest(session, backlog, status=status, **filters) if status else first[:backlog]
    )
    lost = False
    while True:
        pause(1)
        try:
            runs = _since(session, seen, filters)
            runs |= {each: session.client.get(f"/api/runs/{each}") for each in going - runs.keys()}
        except Unavailable as outage:
            if not lost:
                tell(f"{outage.detail} Still trying.")
            lost = True
            continue
        lost, going = False, {run["id"] for run in runs.values() if not run["finished_at"]}
        for run_id, run in sorted(runs.items()):
            if seen.get(run_id) != run["status"]:
                seen[run_id] = run["status"]
                if status in (None, run["status"]):
                    yield run


def _since(session: Session, seen: dict[str, str], filters: dict[str, object]) -> dict[str, Json]:
    """Runs sort by their slots, so a late one lands behind others: read well past the known."""
    runs, known = {}, 0
    for run in session.client.items(f"{session.path}/runs", limit=_WATCHED, **filters):
        runs[run["id"]] = run
        if (known := known + (run["id"] in seen)) >= _WATCHED:
            break
    return runs
