"""Choosing a guild, and making one."""

from functions.api.console.forms import Form
from functions.api.console.listing import every
from functions.api.console.responses import redirect, render
from functions.api.console.routing import Routes, address
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.guilds import NewGuild, create_guild, list_guilds
from shared.views.guilds import GuildView

routes = Routes("account")


@routes.get()
def land(visit: Visit) -> Reply:
    """In the guild where they were last, else the newest."""
    guilds = _guilds(visit)
    if not guilds:
        return redirect(visit, address("guilds/new"))
    last = visit.cookie("guild")
    chosen = max(guilds, key=lambda guild: (guild.id == last, guild.created_at))
    return redirect(visit, address(chosen.id))


@routes.get("/menu")
def menu(visit: Visit) -> Reply:
    return render(visit, "guilds/menu.html", guilds=_guilds(visit), here=visit.query["here"])


@routes.get("/new")
def new(visit: Visit) -> Reply:
    return _form(visit, Form({"timezone": visit.zone.key}))


@routes.post("/new")
def create(visit: Visit) -> Reply:
    form = visit.form
    with form.trying():
        given = NewGuild.parse({"name": form["name"], "timezone": form.text("timezone")})
        return redirect(visit, address(create_guild(visit.once, given).id, "connect"))
    return _form(visit, form)


def _form(visit: Visit, form: Form) -> Reply:
    first = not list_guilds(visit.caller).items
    return render(visit, "guilds/new.html", form=form, first=first)


def _guilds(visit: Visit) -> list[GuildView]:
    found = every(lambda cursor: list_guilds(visit.caller, cursor, 200))
    return sorted(found, key=lambda guild: guild.name.casefold())
