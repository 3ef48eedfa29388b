"""Signing out ends the session on the server too."""

from functions.api.console.catalogue import t
from functions.api.console.responses import done
from functions.api.console.routing import Routes, address
from functions.api.console.visits import SESSION, Visit
from functions.api.replies import Reply
from shared.operations.sessions import end_session

routes = Routes("account")


@routes.post()
def submit(visit: Visit) -> Reply:
    end_session(visit.rt, visit.session)
    visit.set_cookie(SESSION, "", 0)
    return done(visit, t("sign_in.signed_out"), address("sign-in"))
