"""What agents would change, with the difference that it would make."""

from functions.api.console.catalogue import t
from functions.api.console.differences import differences
from functions.api.console.responses import Toast, done, render
from functions.api.console.routing import Routes
from functions.api.console.showing import agent_names
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import proposals
from shared.store.records.proposals import ProposalStatus
from shared.views.proposals import ProposalView

routes = Routes()
_STATES: dict[str, ProposalStatus] = {"applied": "applied", "dismissed": "dismissed"}
_A_PAGE = 20


@routes.get()
def show(visit: Visit) -> Reply:
    state = _STATES.get(visit.query["status"], "pending")
    page = proposals.list_proposals(
        visit.caller, visit.guild_id, status=state, cursor=visit.query.text("cursor"), limit=_A_PAGE
    )
    return _page(visit, page.items, state, page.next_cursor)


@routes.get("/<proposal_id>")
def one(visit: Visit, proposal_id: str) -> Reply:
    return _page(visit, [proposals.get_proposal(visit.caller, proposal_id)])


@routes.post("/<proposal_id>/apply")
def apply(visit: Visit, proposal_id: str) -> Reply:
    applied = proposals.apply_proposal(visit.caller, proposal_id)
    if applied.action == "delete":
        return done(visit, t("proposals.done.deleted"))
    link = visit.url("routines", applied.schedule_id or "")
    return done(visit, Toast(t("proposals.done.applied"), t("runs.open_routine"), link))


@routes.post("/<proposal_id>/dismiss")
def dismiss(visit: Visit, proposal_id: str) -> Reply:
    proposals.dismiss_proposal(visit.caller, proposal_id)
    return done(visit, t("proposals.done.dismissed"))


def _page(
    visit: Visit, items: list[ProposalView], state: str | None = None, cursor: str | None = None
) -> Reply:
    names = agent_names(visit)
    shown = [(each, differences(each.before, each.after, names)) for each in items]
    return render(
        visit, "proposals/page.html", shown=shown, state=state, cursor=cursor, names=names
    )
