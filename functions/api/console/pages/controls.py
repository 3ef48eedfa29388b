"""What the buttons of the list do, to one routine, to a selection or to the guild."""

from functions.api.console.catalogue import t
from functions.api.console.responses import Toast, done, render, with_headers
from functions.api.console.revising import left_alone, revise, what_comes_next
from functions.api.console.routing import Routes
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import controls, schedules
from shared.operations.access import visible_routine
from shared.operations.batches import undo_batch
from shared.operations.guilds import GuildPatch, update_guild
from shared.operations.manual import run_now
from shared.operations.overlaps import dismiss_overlap
from shared.operations.overview import overview
from shared.operations.roster import Filters
from shared.rules.errors import Conflict

routes = Routes()


@routes.post("/switch")
def switch(visit: Visit) -> Reply:
    on = visit.query.flag("to")
    update_guild(visit.caller, visit.guild_id, GuildPatch(routines_enabled=on))
    return done(visit, t("routines.switch.now_on" if on else "routines.switch.now_off"))


@routes.post("/pause")
def pause_selected(visit: Visit) -> Reply:
    ids = visit.form.all("schedule_ids")
    given = {"schedule_ids": ids, "acknowledge": visit.form.flag("acknowledge")}
    try:
        paused = controls.pause_many(
            visit.caller, visit.guild_id, controls.PauseSelection.parse(given)
        )
    except Conflict as refusal:
        return _warn_first(visit, refusal, ids)
    return done(visit, t("routines.many.paused", count=paused.count) + left_alone(paused.skipped))


@routes.post("/resume")
def resume_selected(visit: Visit) -> Reply:
    given = controls.Selection.parse({"schedule_ids": visit.form.all("schedule_ids")})
    result = controls.resume_many(visit.caller, visit.guild_id, given)
    return done(visit, t("routines.many.resumed", count=result.count) + left_alone(result.skipped))


@routes.post("/<batch_id>/undo")
def undo(visit: Visit, batch_id: str) -> Reply:
    undone = undo_batch(visit.caller, visit.guild_id, batch_id)
    return done(
        visit, t("routines.many.undone", count=undone.restored) + left_alone(undone.skipped)
    )


@routes.post("/<schedule_id>/run")
def run(visit: Visit, schedule_id: str) -> Reply:
    link = visit.url("runs", run_now(visit.caller, None, schedule_id).id)
    return done(visit, Toast(t("routines.done.run"), t("common.open_run"), link))


@routes.post("/<schedule_id>/pause")
def pause(visit: Visit, schedule_id: str) -> Reply:
    try:
        revise(visit, schedule_id, {"paused": True}, acknowledge=visit.form.flag("acknowledge"))
    except Conflict as refusal:
        return _warn_first(visit, refusal, [schedule_id])
    return done(visit, t("routines.done.paused"))


@routes.post("/<schedule_id>/resume")
def resume(visit: Visit, schedule_id: str) -> Reply:
    routine = revise(visit, schedule_id, {"paused": False})
    return done(visit, t("routines.done.resumed", next=what_comes_next(visit, routine)))


@routes.post("/<schedule_id>/duplicate")
def duplicate(visit: Visit, schedule_id: str) -> Reply:
    link = visit.url("editor", controls.duplicate(visit.caller, None, schedule_id).id)
    return done(visit, Toast(t("routines.done.duplicated"), t("routines.done.edit_copy"), link))


@routes.post("/<schedule_id>/skip")
def skip(visit: Visit, schedule_id: str) -> Reply:
    routine = schedules.skip_next(visit.caller, schedule_id)
    return done(visit, t("routines.done.skipped", next=what_comes_next(visit, routine)))


@routes.post("/<schedule_id>/unskip")
def unskip(visit: Visit, schedule_id: str) -> Reply:
    routine = schedules.cancel_skip(visit.caller, schedule_id)
    return done(visit, t("routines.done.unskipped", next=what_comes_next(visit, routine)))


@routes.post("/<schedule_id>/back-off")
def back_off(visit: Visit, schedule_id: str) -> Reply:
    revise(visit, schedule_id, {"quiet_backoff": True})
    return done(visit, t("routines.done.backing_off"))


@routes.post("/<schedule_id>/keep-both")
def keep_both(visit: Visit, schedule_id: str) -> Reply:
    dismiss_overlap(visit.caller, visible_routine(visit.caller, schedule_id)[1].id, schedule_id)
    return done(visit, t("routines.done.kept_both"))


def _warn_first(visit: Visit, refusal: Conflict, ids: list[str]) -> Reply:
    """The dialog in which the warnings of jobs are acknowledged."""
    if refusal.code != "acknowledgement-required":
        raise refusal
    filters = Filters(schedule_id=",".join(ids))
    rows = overview(visit.caller, visit.guild_id, filters, limit=len(ids)).items
    warned = [row for row in rows if row.controls.pause.warning]
    reply = render(visit, "routines/acknowledge.html", ids=ids, warned=warned)
    return with_headers(reply, {"HX-Retarget": "#dialog", "HX-Reswap": "innerHTML"})
