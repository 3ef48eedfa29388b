"""The inbox: what a person should look at, what has been resolved, and other news."""

from functions.api.console.catalogue import t
from functions.api.console.responses import done, render
from functions.api.console.routing import Routes
from functions.api.console.showing import agent_names
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import notices
from shared.views.notices import NoticeView
from shared.views.pages import Page

routes = Routes()


@routes.get()
def show(visit: Visit) -> Reply:
    view = visit.query["view"] if visit.query["view"] in ("resolved", "activity") else "open"
    about = notices.About(agent_id=visit.query.text("agent_id"))
    asked, cursor = (visit.caller, visit.guild_id, about), visit.query.text("cursor")
    page: Page[NoticeView] = (
        notices.list_activity(*asked, cursor)
        if view == "activity"
        else notices.list_attention(*asked, "open" if view == "open" else "resolved", cursor)
    )
    return render(
        visit,
        "attention/page.html",
        view=view,
        shown=[(item, _next_step(visit, item)) for item in page.items],
        cursor=page.next_cursor,
        names=agent_names(visit),
    )


@routes.post("/resolve")
def resolve_shown(visit: Visit) -> Reply:
    selection = notices.ItemSelection.parse({"ids": visit.form.all("id")})
    resolved = notices.resolve_many(visit.caller, visit.guild_id, selection)
    return done(visit, t("attention.resolved", count=len(resolved)))


@routes.post("/<item_id>/resolve")
def resolve(visit: Visit, item_id: str) -> Reply:
    notices.resolve_one(visit.caller, item_id)
    return done(visit, t("attention.resolved", count=1))


def _next_step(visit: Visit, item: NoticeView) -> tuple[str, str]:
    """The words and the address of the page on which it can be seen to."""
    if item.topic == "approval":
        if item.proposal_id:
            return t("attention.review"), visit.url("proposals", item.proposal_id)
        return t("attention.review"), visit.url("runs", item.run_id or "")
    if item.topic == "delivery":
        return t("attention.to_channels"), visit.url("channels")
    if item.run_id and item.topic in ("success", "failure", "roll-up", "other"):
        return t("common.open_run"), visit.url("runs", item.run_id)
    if item.schedule_id:
        return t("runs.open_routine"), visit.url("routines", item.schedule_id)
    if item.topic.startswith("budget"):
        agent = ("agents", item.agent_id) if item.agent_id else ()
        return t("attention.to_budget"), visit.url(*agent, "settings")
    if item.agent_id:
        return t("attention.to_agent"), visit.url("agents", item.agent_id)
    return t("attention.review"), visit.url("people" if item.topic == "other" else "routines")
