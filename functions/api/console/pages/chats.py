"""Starting a group chat, renaming a chat and deleting one. They are read on an agent's page."""

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.listing import agents_of
from functions.api.console.responses import done, redirect, render
from functions.api.console.routing import Routes
from functions.api.console.showing import agent_names, confirmation
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import chats
from shared.rules.errors import Invalid, NotFound
from shared.views.chats import ChatView

routes = Routes()


@routes.get("/new")
def new(visit: Visit) -> Reply:
    return _form(visit, Form({"agent_ids": visit.query["agent_id"]}))


@routes.post("/new")
def create(visit: Visit) -> Reply:
    form = visit.form
    with form.trying({"agent_ids": "agent_ids"}):
        given = {"name": form.text("name"), "agent_ids": _members(form), "kind": "group"}
        chat = chats.create_chat(visit.once, visit.guild_id, chats.NewChat.parse(given))
        return redirect(visit, _address(visit, chat, chat.id))
    return _form(visit, form)


@routes.get("/<chat_id>")
def show(visit: Visit, chat_id: str) -> Reply:
    return redirect(visit, _address(visit, chats.get_chat(visit.caller, chat_id), chat_id))


@routes.get("/<chat_id>/edit")
def edit(visit: Visit, chat_id: str) -> Reply:
    chat = chats.get_chat(visit.caller, chat_id)
    return _form(visit, Form(dict(chat)), chat)


@routes.post("/<chat_id>/edit")
def update(visit: Visit, chat_id: str) -> Reply:
    form, chat = visit.form, chats.get_chat(visit.caller, chat_id)
    with form.trying({"agent_ids": "agent_ids"}):
        members = {"agent_ids": _members(form)} if chat.kind == "group" else {}
        patch = chats.ChatPatch.parse({"name": form["name"], **members})
        chat = chats.update_chat(visit.caller, chat_id, patch)
        return done(visit, t("chats.saved"), _address(visit, chat, chat_id))
    return _form(visit, form, chat)


@routes.get("/<chat_id>/delete")
def ask_to_delete(visit: Visit, chat_id: str) -> Reply:
    return confirmation(visit, "chats.delete", name=chats.get_chat(visit.caller, chat_id).name)


@routes.post("/<chat_id>/delete")
def delete(visit: Visit, chat_id: str) -> Reply:
    back = _address(visit, chats.get_chat(visit.caller, chat_id), None)
    chats.delete_chat(visit.caller, chat_id)
    return done(visit, t("chats.delete.done"), back)


def _members(form: Form) -> list[str]:
    if not (chosen := form.all("agent_ids")):
        raise Invalid(t("chats.choose_agents"), field="agent_ids")
    return chosen


def _form(visit: Visit, form: Form, chat: ChatView | None = None) -> Reply:
    members = chat.agent_ids if chat else ()
    choices = [
        (agent.id, agent.name)
        for agent in agents_of(visit)
        if agent.id in members or not (agent.archived or visit.cannot(agent.id))
    ]
    return render(visit, "chats/form.html", form=form, chat=chat, choices=choices)


def _address(visit: Visit, chat: ChatView, opened: str | None) -> str:
    """The Chat tab of one of its agents: the one whose page they are on, if it is among them."""
    names = agent_names(visit)
    if not (members := [each for each in chat.agent_ids if each in names]):
        raise NotFound("chat", t("chats.no_agents"))
    agent_id = max(members, key=lambda each: each in (visit.came_from or ""))
    return visit.url("agents", agent_id, "chat", chat=opened)
