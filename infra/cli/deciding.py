"""Approving and denying: what a run waits to do, and what an agent proposes."""

import json

from infra.cli import display
from infra.cli.client import Json
from infra.cli.session import Session, is_id
from infra.cli.showing.runs import show_question
from infra.cli.text import confirm
from shared.rules.errors import Invalid, Refusal


def decide(session: Session, name: str | None, verb: str, note: str | None, *, yes: bool) -> None:
    """The decision names the question that was shown, so it never answers a later one."""
    shown = not (session.as_json and yes)
    if is_id(name, "prp"):
        proposal = session.client.get(path := f"/api/proposals/{name}")
        if shown:
            _show_proposal(proposal)
        confirm(f"{verb.title()} this proposal?", yes=yes)
        decided = session.client.post(f"{path}/{'apply' if verb == 'approve' else 'dismiss'}")
        session.answer(decided, f"The proposal is {decided['status']}.")
        return
    run = _waiting_run(session, name)
    approval = session.client.get(f"/api/runs/{run['id']}/approval")
    if shown:
        show_question(run, approval)
    confirm(f"{verb.title()} {approval['tool'] or 'this'}?", yes=yes)
    body = {"id": approval["id"], "note": note}
    decided = session.client.post(f"/api/runs/{run['id']}/{verb}", body)
    session.answer(decided, f"{'Approved' if verb == 'approve' else 'Denied'}. The run goes on.")


def _show_proposal(proposal: Json) -> None:
    display.line(display.bold(proposal["summary"]), display.dim(proposal["id"]))
    sides = [side for side in (proposal["before"], proposal["after"]) if side]
    display.facts(
        {
            name: "\n-> ".join(json.dumps(side.get(name), ensure_ascii=False) for side in sides)
            for name in proposal["changed"]
        }
    )


def _waiting_run(session: Session, name: str | None) -> Json:
    if is_id(name, "run"):
        return session.client.get(f"/api/runs/{name}")
    its_id = session.routine(name)["id"] if name else None
    # Listing runs by status would read them all. An item that was resolved may still be asking.
    about = {"topic": "approval", "schedule_id": its_id}
    asking = session.all("attention", **about)
    asking += session.client.get(f"{session.path}/attention", status="resolved", limit=20, **about)[
        "items"
    ]
    runs = []
    for run_id in dict.fromkeys(item["run_id"] for item in asking if item["run_id"]):
        try:
            run = session.client.get(f"/api/runs/{run_id}")
        except Refusal as refusal:
            if refusal.code != "not-found":  # An item may outlast its run.
                raise
        else:
            runs += [run] * (run["status"] == "waiting_for_approval")
    if not runs:
        raise Invalid("No run is waiting for approval.")
    if len(runs) > 1:
        lines = [f"{run['id']}  {run['description'] or run['trigger']}" for run in runs]
        raise Invalid("\n".join(["Several runs are waiting. Give the id of one:", *lines]))
    return runs[0]
