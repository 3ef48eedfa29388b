"""Runs that have stopped to ask a person."""

from functions.api.console.catalogue import t
from functions.api.console.responses import Toast, done, render
from functions.api.console.routing import Routes
from functions.api.console.showing import agent_names
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.approvals import Verdict, decide
from shared.operations.boards import list_approvals

routes = Routes()


@routes.get()
def show(visit: Visit) -> Reply:
    page = list_approvals(visit.caller, visit.guild_id, visit.query.text("cursor"))
    return render(visit, "approvals/page.html", page=page, names=agent_names(visit))


@routes.post("/<run_id>/approve")
def approve(visit: Visit, run_id: str) -> Reply:
    return _decide(visit, run_id, approved=True)


@routes.post("/<run_id>/deny")
def deny(visit: Visit, run_id: str) -> Reply:
    return _decide(visit, run_id, approved=False)


def _decide(visit: Visit, run_id: str, *, approved: bool) -> Reply:
    """The id is required here, so that nobody approves a later request that they have not read."""
    verdict = Verdict.parse({"id": visit.form["id"], "note": visit.form.text("note")})
    decide(visit.caller, run_id, verdict, approved=approved)
    said = t("approvals.approved" if approved else "approvals.denied")
    return done(visit, Toast(said, t("common.open_run"), visit.url("runs", run_id)))
