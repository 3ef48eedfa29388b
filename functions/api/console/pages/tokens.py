"""Tokens: making one, which is shown once, and revoking it."""

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.listing import every
from functions.api.console.responses import done, render
from functions.api.console.routing import Routes
from functions.api.console.showing import agent_names, confirmation, shown_once
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import tokens

routes = Routes()


@routes.get()
def show(visit: Visit) -> Reply:
    found = every(lambda cursor: tokens.list_tokens(visit.caller, visit.guild_id, cursor, 200))
    found.sort(key=lambda token: token.created_at, reverse=True)
    return render(visit, "people/tokens.html", tokens=found, names=agent_names(visit))


@routes.get("/new")
def new(visit: Visit) -> Reply:
    person, agent_id = visit.caller.person, visit.query["agent_id"]
    role = "agent" if agent_id else "operator"
    return _form(visit, Form({"name": person and person.name, "role": role, "agent_id": agent_id}))


@routes.post("/new")
def create(visit: Visit) -> Reply:
    form = visit.form
    with form.trying():
        agent_id = form.text("agent_id") if form["role"] == "agent" else None
        given = {"name": form["name"], "role": form["role"], "agent_id": agent_id}
        made = tokens.create_token(visit.once, visit.guild_id, tokens.NewToken.parse(given))
        return shown_once(visit, t("people.tokens.made"), t("people.tokens.made_text"), made.token)
    return _form(visit, form)


@routes.get("/<token_id>/revoke")
def ask_to_revoke(visit: Visit, token_id: str) -> Reply:
    own = token_id == visit.caller.token_id
    return confirmation(visit, "people.revoke_own" if own else "people.revoke")


@routes.post("/<token_id>/revoke")
def revoke(visit: Visit, token_id: str) -> Reply:
    tokens.revoke_token(visit.caller, visit.guild_id, token_id)
    return done(visit, t("people.revoke.done"))


def _form(visit: Visit, form: Form) -> Reply:
    return render(visit, "people/token_form.html", form=form, names=agent_names(visit))
