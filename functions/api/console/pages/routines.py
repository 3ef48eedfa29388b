"""The list of routines, the banners above it, and one routine in full."""

from contextlib import suppress

from functions.api.console.catalogue import t
from functions.api.console.filtering import at_address, chosen, filters_of, frame
from functions.api.console.listing import agents_of
from functions.api.console.responses import done, render
from functions.api.console.revising import remove, row_of
from functions.api.console.routing import Routes, inside
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.batches import get_batch, list_undoable
from shared.operations.controls import Reassignment, get_panel, reassign
from shared.operations.health import guild_health
from shared.operations.heartbeats import get_heartbeat
from shared.operations.overview import overview
from shared.operations.runs import list_runs
from shared.rules.errors import NotFound
from shared.rules.options import MOST_ROUTINES_A_GUILD
from shared.views.batches import BatchView
from shared.views.pages import PAGE

routes = Routes()
_STATE = ("group", "show")
_RECENT_RUNS = 8
_KEPT = ("breaker", "repair")
"""Of other batches, only the very latest gets a banner."""
_MOST_SHOWN = 2 * MOST_ROUTINES_A_GUILD


@routes.get()
def page(visit: Visit) -> Reply:
    return frame(visit, "routines", chosen(visit, *_STATE))


@routes.get("/rows")
def rows(visit: Visit) -> Reply:
    """With `embedded`, for an agent's own page."""
    grouped, embedded = visit.query.flag("group"), visit.query.flag("embedded")
    show = min(max(visit.query.whole("show") or PAGE, PAGE), _MOST_SHOWN)
    show = _MOST_SHOWN if embedded else show
    found = overview(visit.caller, visit.guild_id, filters_of(visit), limit=show, by_agent=grouped)
    reply = render(
        visit,
        "routines/rows.html",
        found=found,
        grouped=grouped,
        embedded=embedded,
        filtered=bool(chosen(visit)) and not embedded,
        has_agents=bool(found.totals.unfiltered or agents_of(visit)),
        more=2 * show,
        state=chosen(visit, *_STATE),
    )
    return reply if embedded else at_address(visit, reply, "routines", chosen(visit, *_STATE))


@routes.get("/banners")
def banners(visit: Visit) -> Reply:
    agent_id = visit.query.text("agent_id")
    batches = [
        batch
        for batch in list_undoable(visit.caller, visit.guild_id)
        if not agent_id or batch.agent_id in (None, agent_id)
    ]
    return render(
        visit,
        "routines/banners.html",
        health=None if agent_id else guild_health(visit.caller, visit.guild_id),
        batches=[each for at, each in enumerate(batches) if each.kind in _KEPT or not at],
        lapsed=_lapsed(visit, batches),
        dismissed=_dismissed(visit),
    )


@routes.post("/banners/<name>")
def dismiss_banner(visit: Visit, name: str) -> Reply:
    """Until the browser is closed."""
    names = [visit.guild_id, *_dismissed(visit)[-8:], name.replace(".", "")]
    visit.set_cookie("dismissed", ".".join(names), None)
    return {"statusCode": 204, "headers": {"HX-Trigger": "changed"}, "body": ""}


@routes.get("/<schedule_id>")
def one(visit: Visit, schedule_id: str) -> Reply:
    row = row_of(visit, schedule_id)
    runs = list_runs(visit.caller, visit.guild_id, schedule_id=row.id, limit=_RECENT_RUNS).items
    beats = row.source == "heartbeat" and row.agent_id
    crowding = get_heartbeat(visit.caller, row.agent_id or "").crowding if beats else None
    template = "routines/details.html" if visit.partial else "routines/one.html"
    return render(visit, template, row=row, runs=runs, crowding=crowding)


@routes.get("/<schedule_id>/menu")
def menu(visit: Visit, schedule_id: str) -> Reply:
    can, back = get_panel(visit.caller, None, schedule_id).controls, inside(visit.query["back"])
    return render(visit, "routines/menu.html", schedule_id=schedule_id, can=can, back=back)


@routes.get("/<schedule_id>/reassign")
def ask_where(visit: Visit, schedule_id: str) -> Reply:
    row = row_of(visit, schedule_id)
    agents = [
        (agent.id, agent.name)
        for agent in agents_of(visit)
        if agent.id != row.agent_id and not agent.archived and not visit.cannot(agent.id)
    ]
    return render(visit, "routines/reassign.html", row=row, agents=agents, form=visit.form)


@routes.post("/<schedule_id>/reassign")
def move(visit: Visit, schedule_id: str) -> Reply:
    with visit.form.trying():
        given = Reassignment.parse({"agent_id": visit.form["agent_id"]})
        reassign(visit.caller, None, schedule_id, given)
        return done(visit, t("routines.reassign.done"))
    return ask_where(visit, schedule_id)


@routes.get("/<schedule_id>/delete")
def ask_first(visit: Visit, schedule_id: str) -> Reply:
    return render(visit, "routines/delete.html", row=row_of(visit, schedule_id))


@routes.post("/<schedule_id>/delete")
def delete(visit: Visit, schedule_id: str) -> Reply:
    remove(visit, schedule_id)
    on_its_page = schedule_id in (visit.came_from or schedule_id)
    return done(visit, t("routines.delete.done"), visit.url("routines") if on_its_page else None)


def _dismissed(visit: Visit) -> list[str]:
    guild_id, *names = visit.cookie("dismissed").split(".")
    return [name for name in names if name.isalnum()] if guild_id == visit.guild_id else []


def _lapsed(visit: Visit, undoable: list[BatchView]) -> str | None:
    """The breaker whose banner they were looking at, if the time to undo it has run out."""
    watched = visit.query.text("watching")
    if not watched or any(batch.id == watched for batch in undoable):
        return None
    with suppress(NotFound):
        if get_batch(visit.caller, visit.guild_id, watched).state == "applied":
            return watched
    return None
