"""The routines that a recipe made paused, until each is switched on or dismissed."""

from functions.api.console.catalogue import t
from functions.api.console.responses import done, render
from functions.api.console.routing import Routes
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.access import visible_routine
from shared.operations.checklists import Dismissal, dismiss, get_checklist
from shared.operations.schedules import SchedulePatch, update_schedule

routes = Routes()


@routes.get()
def show(visit: Visit) -> Reply:
    checklist = get_checklist(visit.caller, visit.guild_id)
    return render(visit, "settings/checklist.html", checklist=checklist)


@routes.post("/dismiss")
def dismiss_all(visit: Visit) -> Reply:
    dismiss(visit.caller, visit.guild_id, Dismissal())
    return done(visit, t("settings.checklist.dismissed"))


@routes.post("/<schedule_id>/dismiss")
def dismiss_one(visit: Visit, schedule_id: str) -> Reply:
    dismiss(visit.caller, visit.guild_id, Dismissal(schedule_ids=(schedule_id,)))
    return done(visit, t("settings.checklist.dismissed"))


@routes.post("/<schedule_id>/resume")
def resume(visit: Visit, schedule_id: str) -> Reply:
    _, agent, entry = visible_routine(visit.caller, schedule_id)
    update_schedule(visit.caller, agent.id, schedule_id, SchedulePatch(paused=False))
    return done(visit, t("settings.checklist.resumed", name=entry.definition.title))
