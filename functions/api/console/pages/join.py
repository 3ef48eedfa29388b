"""Where an invitation's link leads. Looking spends nothing; accepting signs in."""

from functions.api.console.responses import enter_session, render
from functions.api.console.routing import Routes, address
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.invitations import accept_invitation, read_invitation
from shared.operations.sessions import start_session
from shared.rules.ids import guild_of

routes = Routes("public")


@routes.get()
def show(visit: Visit) -> Reply:
    key = visit.query["key"].strip()
    return render(visit, "people/join.html", welcome=read_invitation(visit.rt, key), key=key)


@routes.post()
def accept(visit: Visit) -> Reply:
    """The token is shown, since it is their way back in when the session ends."""
    made = accept_invitation(visit.rt, visit.form["key"])
    home, handed = (
        address(guild_of(made.id)),
        enter_session(visit, start_session(visit.rt, made.token)),
    )
    return render(visit, "people/joined.html", made=made, home=home, handed=handed)
