"""Channels, and what has been sent to them."""

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.listing import every
from functions.api.console.responses import Toast, done, render
from functions.api.console.routing import Routes
from functions.api.console.showing import confirmation, shown_once
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import channels, deliveries
from shared.operations.guilds import GuildPatch, update_guild
from shared.views.channels import SavedChannelView

routes = Routes()
_A_PAGE = 20


@routes.get()
def show(visit: Visit) -> Reply:
    caller, guild_id = visit.caller, visit.guild_id
    found = every(lambda cursor: channels.list_channels(caller, guild_id, cursor))
    which = deliveries.Which(status="failed" if visit.query["status"] == "failed" else None)
    sent = deliveries.list_deliveries(caller, guild_id, which, visit.query.text("cursor"), _A_PAGE)
    found.sort(key=lambda channel: channel.name.casefold())
    return render(visit, "channels/page.html", channels=found, sent=sent, state=which.status)


@routes.get("/new")
def new(visit: Visit) -> Reply:
    form = Form({"kind": "slack", "notifies": not visit.guild.notification_channel})
    return render(visit, "channels/form.html", form=form, channel=None)


@routes.post("/new")
def create(visit: Visit) -> Reply:
    form = visit.form
    with form.trying():
        given = channels.NewChannel.parse({name: form[name] for name in ("name", "kind", "url")})
        saved = channels.create_channel(visit.once, visit.guild_id, given)
        if form.flag("notifies"):
            update_guild(visit.caller, visit.guild_id, GuildPatch(notification_channel=saved.name))
        return _saved(visit, saved)
    return render(visit, "channels/form.html", form=form, channel=None)


@routes.post("/deliveries/<delivery_id>/retry")
def retry(visit: Visit, delivery_id: str) -> Reply:
    deliveries.retry_delivery(visit.caller, delivery_id)
    return done(visit, t("channels.retrying"))


@routes.get("/<channel_id>/edit")
def edit(visit: Visit, channel_id: str) -> Reply:
    channel = channels.get_channel(visit.caller, channel_id)
    return render(visit, "channels/form.html", form=Form({"kind": channel.kind}), channel=channel)


@routes.post("/<channel_id>/edit")
def update(visit: Visit, channel_id: str) -> Reply:
    form, channel = visit.form, channels.get_channel(visit.caller, channel_id)
    with form.trying():
        given = {name: form[name] for name in ("kind", "url") if form.text(name)}
        patch = channels.ChannelPatch.parse(given)
        return _saved(visit, channels.update_channel(visit.caller, channel_id, patch))
    return render(visit, "channels/form.html", form=form, channel=channel)


@routes.post("/<channel_id>/test")
def send_test(visit: Visit, channel_id: str) -> Reply:
    trial = deliveries.try_channel(visit.caller, channel_id)
    return done(visit, Toast(trial.detail, tone="good" if trial.delivered else "bad"))


@routes.post("/<channel_id>/notify")
def notify(visit: Visit, channel_id: str) -> Reply:
    name = channels.get_channel(visit.caller, channel_id).name
    update_guild(visit.caller, visit.guild_id, GuildPatch(notification_channel=name))
    return done(visit, t("channels.now_notified", name=name))


@routes.get("/<channel_id>/delete")
def ask_to_delete(visit: Visit, channel_id: str) -> Reply:
    name = channels.get_channel(visit.caller, channel_id).name
    return confirmation(visit, "channels.delete", name=name)


@routes.post("/<channel_id>/delete")
def delete(visit: Visit, channel_id: str) -> Reply:
    channels.delete_channel(visit.caller, channel_id)
    return done(visit, t("channels.delete.done"))


def _saved(visit: Visit, saved: SavedChannelView) -> Reply:
    said = t("channels.saved", name=saved.name)
    if saved.signing_secret:
        return shown_once(visit, said, t("channels.secret"), saved.signing_secret)
    return done(visit, said)
