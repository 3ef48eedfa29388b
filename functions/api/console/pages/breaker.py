"""Pausing everything of the guild, or of one agent."""

from functions.api.console.catalogue import t
from functions.api.console.responses import done, render
from functions.api.console.routing import Routes
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.agents import get_agent
from shared.operations.breaker import Breaker, Scope, preview_breaker, trip_breaker

routes = Routes()


@routes.get()
def ask(visit: Visit) -> Reply:
    scope = Scope.parse({"agent_id": visit.query.text("agent_id")})
    preview = preview_breaker(visit.caller, visit.guild_id, scope)
    agent = get_agent(visit.caller, scope.agent_id) if scope.agent_id else None
    return render(visit, "breaker/dialog.html", preview=preview, agent=agent, form=visit.form)


@routes.post()
def trip(visit: Visit) -> Reply:
    form = visit.form
    with form.trying():
        given = Breaker.parse(
            {"agent_id": visit.query.text("agent_id"), "confirm": form["confirm"]}
        )
        batch = trip_breaker(visit.caller, visit.guild_id, given)
        return done(visit, t("breaker.done", count=batch.count))
    if "confirm" in form.errors:
        form.errors["confirm"] = t("breaker.wrong_word")
    return ask(visit)
