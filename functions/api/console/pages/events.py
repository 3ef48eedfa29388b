"""Events that came in, and why any of them started nothing."""

from functions.api.console.responses import render
from functions.api.console.routing import Routes
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.events import list_events
from shared.operations.roster import read_roster
from shared.rules.events import Why

routes = Routes()


@routes.get()
def show(visit: Visit) -> Reply:
    reason = next((each for each in Why if each == visit.query["reason"]), None)
    schedule_id = visit.query.text("schedule_id")
    page = list_events(
        visit.caller,
        visit.guild_id,
        schedule_id=schedule_id,
        reason=reason,
        cursor=visit.query.text("cursor"),
    )
    entries = read_roster(visit.caller, visit.guild_id).entries
    triggers = {routine.id: given.title for routine, given in entries if given.cadence.event}
    about = {"schedule_id": schedule_id, "reason": reason}
    return render(visit, "events/page.html", page=page, triggers=triggers, about=about)
