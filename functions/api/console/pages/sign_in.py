"""Signing in, with a token or with the link that `routines serve` prints."""

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.responses import enter_session, redirect, render
from functions.api.console.routing import Routes, address, inside
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.sessions import follow_link, start_session
from shared.rules.errors import Forbidden, Unauthenticated

routes = Routes("public")


@routes.get()
def show(visit: Visit) -> Reply:
    key, to = visit.query["key"], inside(visit.query["next"])
    if key and visit.request.method == "GET" and (secret := follow_link(visit.rt, key)):
        return redirect(visit, enter_session(visit, secret, to))
    if visit.signed_in:
        return redirect(visit, to or address())
    return render(visit, "sign_in/page.html", form=Form({"next": to}), spent=bool(key))


@routes.post()
def submit(visit: Visit) -> Reply:
    form = Form({"next": inside(visit.form["next"])})
    token = visit.form["token"].strip().removeprefix("Bearer ").strip("\"' ")
    try:
        return redirect(visit, enter_session(visit, start_session(visit.rt, token), form["next"]))
    except Unauthenticated:
        form.errors["token"] = t("sign_in.wrong")
    except Forbidden as refusal:
        form.errors["token"] = refusal.detail
    return render(visit, "sign_in/page.html", form=form, spent=False)
