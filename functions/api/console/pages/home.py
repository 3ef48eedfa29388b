"""A guild's front door, and the parts of the frame that load by themselves."""

from functions.api.console.responses import redirect, render
from functions.api.console.routing import Routes
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.notices import count_open

routes = Routes()


@routes.get()
def land(visit: Visit) -> Reply:
    view = "calendar" if visit.cookie("view") == "calendar" else "routines"
    return redirect(visit, visit.url(view))


@routes.get("/status")
def status(visit: Visit) -> Reply:
    return render(visit, "status.html", attention=count_open(visit.caller, visit.guild_id))
