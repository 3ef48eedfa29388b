"""People: inviting them, their roles, and the routines of those who have left."""

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.listing import every
from functions.api.console.responses import done, render
from functions.api.console.routing import Routes
from functions.api.console.showing import agent_names, confirmation, shown_once
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import invitations, leavers, people
from shared.rules.errors import Invalid, NotFound
from shared.views.guilds import PersonView
from shared.views.invitations import NewInvitationView

routes = Routes()


@routes.get()
def show(visit: Visit) -> Reply:
    caller, guild_id = visit.caller, visit.guild_id
    invited = every(lambda cursor: invitations.list_invitations(caller, guild_id, cursor))
    return render(
        visit,
        "people/page.html",
        people=_present(visit),
        invited={each.person_id: each for each in invited},
        left_behind=leavers.list_left_behind(caller, guild_id),
        names=agent_names(visit),
    )


@routes.get("/invite")
def ask_whom(visit: Visit) -> Reply:
    return _form(visit, Form({"role": "operator", "reach": "all"}))


@routes.post("/invite")
def invite(visit: Visit) -> Reply:
    with visit.form.trying({"agent_ids": "reach"}):
        given = people.NewPerson.parse(_given(visit.form))
        return _link(visit, invitations.invite(visit.once, visit.guild_id, given))
    return _form(visit, visit.form)


@routes.post("/routines/<schedule_id>/take-over")
def take_over(visit: Visit, schedule_id: str) -> Reply:
    routine = leavers.take_over(visit.caller, schedule_id)
    return done(visit, t("people.taken_over", name=routine.name or routine.description))


@routes.post("/invitations/<invitation_id>/withdraw")
def withdraw(visit: Visit, invitation_id: str) -> Reply:
    invitations.withdraw_invitation(visit.caller, visit.guild_id, invitation_id)
    return done(visit, t("people.withdrawn"))


@routes.post("/<person_id>/link")
def invite_again(visit: Visit, person_id: str) -> Reply:
    return _link(visit, invitations.invite_again(visit.caller, visit.guild_id, person_id))


@routes.get("/<person_id>/edit")
def edit(visit: Visit, person_id: str) -> Reply:
    person = _person(visit, person_id)
    reach = "all" if person.agent_ids is None else "some"
    return _form(visit, Form(dict(person) | {"reach": reach}), person)


@routes.post("/<person_id>/edit")
def update(visit: Visit, person_id: str) -> Reply:
    person = _person(visit, person_id)
    with visit.form.trying({"agent_ids": "reach"}):
        patch = people.PersonPatch.parse(_given(visit.form))
        people.update_person(visit.caller, visit.guild_id, person_id, patch)
        return done(visit, t("people.saved", name=patch.name))
    return _form(visit, visit.form, person)


@routes.get("/<person_id>/remove")
def ask_to_remove(visit: Visit, person_id: str) -> Reply:
    return confirmation(visit, "people.remove", name=_person(visit, person_id).name)


@routes.post("/<person_id>/remove")
def remove(visit: Visit, person_id: str) -> Reply:
    people.remove_person(visit.caller, visit.guild_id, person_id)
    return done(visit, t("people.remove.done"))


def _given(form: Form) -> dict[str, object]:
    limited = form["role"] == "operator" and form["reach"] == "some"
    if limited and not form.all("agent_ids"):
        raise Invalid(t("people.choose_agents"), field="agent_ids")
    return {
        "name": form["name"],
        "role": form["role"],
        "agent_ids": form.all("agent_ids") if limited else None,
        "timezone": form.text("timezone"),
    }


def _form(visit: Visit, form: Form, person: PersonView | None = None) -> Reply:
    return render(visit, "people/form.html", form=form, person=person, names=agent_names(visit))


def _link(visit: Visit, made: NewInvitationView) -> Reply:
    title, text = (t(f"people.link.{part}", name=made.name) for part in ("title", "text"))
    return shown_once(visit, title, text, made.url)


def _present(visit: Visit) -> list[PersonView]:
    found = every(lambda cursor: people.list_people(visit.caller, visit.guild_id, cursor, 200))
    return sorted((each for each in found if not each.left_at), key=lambda p: p.name.casefold())


def _person(visit: Visit, person_id: str) -> PersonView:
    if person := next((each for each in _present(visit) if each.id == person_id), None):
        return person
    raise NotFound("person")
