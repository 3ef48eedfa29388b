"""Review and fix: nothing is repaired that was not shown before and after."""

from functions.api.console.catalogue import t
from functions.api.console.responses import done, render
from functions.api.console.revising import left_alone
from functions.api.console.routing import Routes
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.health import Repairs, apply_repairs, check_health, preview_repairs
from shared.operations.overview import overview
from shared.operations.roster import Filters
from shared.rules.errors import Invalid

routes = Routes()


@routes.get()
def review(visit: Visit) -> Reply:
    preview = preview_repairs(visit.caller, visit.guild_id, visit.query.text("schedule_id"))
    skips = {skip.schedule_id: skip for skip in preview.skipped if skip.reason != "over-limit"}
    filters = Filters(schedule_id=",".join(skips))
    rows = overview(visit.caller, visit.guild_id, filters, limit=len(skips)).items if skips else []
    return render(
        visit,
        "repairs/dialog.html",
        repairs=preview.repairs,
        by_hand=[(row, skips[row.id].detail) for row in rows],
        waiting=len(preview.skipped) - len(skips),
    )


@routes.post()
def apply(visit: Visit) -> Reply:
    ticked = [each.partition(":") for each in visit.form.all("repairs")]
    if not ticked:
        raise Invalid(t("repairs.none_ticked"))
    given = Repairs.parse({"repairs": [{"schedule_id": a, "token": b} for a, _, b in ticked]})
    repaired = apply_repairs(visit.caller, visit.guild_id, given)
    return done(visit, t("repairs.done", count=repaired.count) + left_alone(repaired.skipped))


@routes.post("/check")
def check(visit: Visit) -> Reply:
    check_health(visit.caller, visit.guild_id)
    return done(visit, t("repairs.checked"))
