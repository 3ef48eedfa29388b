"""A guild's settings and its budget, and deleting it."""

from functions.api.console import settings_forms as common
from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.responses import done, render
from functions.api.console.routing import Routes, address
from functions.api.console.showing import confirmation, confirmed
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.guilds import GuildPatch, delete_guild, list_guilds, update_guild
from shared.rules.options import Budget

routes = Routes()


@routes.get()
def show(visit: Visit) -> Reply:
    guild, budget = visit.guild, visit.guild.budget or Budget()
    values = dict(guild) | common.budget_values(budget) | common.as_shown(guild.but(budget=budget))
    lists = {"withdrawn_tools": guild.withdrawn_tools, "allowed_targets": guild.allowed_targets}
    return _page(visit, Form(values | {name: "\n".join(each) for name, each in lists.items()}))


@routes.post()
def save(visit: Visit) -> Reply:
    form, guild = visit.form, visit.guild
    with form.trying(common.BUDGET_FIELDS):
        given = {
            "name": form["name"],
            "timezone": form.text("timezone"),
            "instruction_limit": form.whole("instruction_limit"),
            "budget": common.budget_given(form),
            "notification_channel": form.text("notification_channel"),
            "withdrawn_tools": form.items("withdrawn_tools"),
            "withdrawn_permissions": form.all("withdrawn_permissions"),
        }
        if "allowed_targets" in form:
            given["allowed_targets"] = form.items("allowed_targets")
        update_guild(visit.caller, guild.id, GuildPatch.parse(common.altered(form, given)))
        return done(visit, t("settings.saved"), visit.url("settings"))
    return _page(visit, form)


@routes.get("/switch")
def show_switch(visit: Visit) -> Reply:
    return render(visit, "settings/switch.html")


@routes.get("/delete")
def ask_to_delete(visit: Visit) -> Reply:
    name = visit.guild.name
    return confirmation(visit, "settings.delete", name, visit.cannot_admin, name=name)


@routes.post("/delete")
def delete(visit: Visit) -> Reply:
    if not confirmed(visit, visit.guild.name):
        return ask_to_delete(visit)
    delete_guild(visit.caller, visit.guild_id)
    others = list_guilds(visit.caller).items
    return done(visit, t("settings.delete.done"), address("" if others else "guilds/new"))


def _page(visit: Visit, form: Form) -> Reply:
    return render(
        visit,
        "settings/page.html",
        form=form,
        budget=visit.guild.budget or Budget(),
        today=common.used_today(visit),
        channels=common.channel_choices(visit, visit.guild.notification_channel),
    )
