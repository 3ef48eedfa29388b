"""An agent's Chat tab: its history, and one conversation."""

from collections import defaultdict
from textwrap import shorten
from typing import NamedTuple

from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.responses import redirect, render, with_headers
from functions.api.console.routing import Routes
from functions.api.console.showing import agent_names
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations import chats, messages
from shared.operations.agents import get_agent
from shared.operations.changes import list_changes
from shared.operations.proposals import list_proposals
from shared.operations.runs import get_run, list_runs
from shared.views.chats import ChatView

routes = Routes()
_CHATS_SHOWN = 20
_WAKE_UPS_SHOWN = 6
_MESSAGES_SHOWN = 40
_LONGEST_NAME = 60


class Deed(NamedTuple):
    """What an agent did to a routine while it answered."""

    symbol: str
    text: str
    link: str | None


@routes.get("/<agent_id>/chat")
def show(visit: Visit, agent_id: str) -> Reply:
    """The chat that is named, or else the one that was last written in."""
    caller, agent, wanted = visit.caller, get_agent(visit.caller, agent_id), visit.query["chat"]
    cursor = visit.query.text("chats")
    page = chats.list_chats(
        caller, visit.guild_id, agent_id=agent_id, cursor=cursor, limit=_CHATS_SHOWN
    )
    history = sorted(page.items, key=lambda each: each.updated_at, reverse=True)
    chat = None if wanted else next(iter(history), None)
    if wanted and wanted != "new":
        chat = chats.get_chat(caller, wanted)
    runs = list_runs(caller, visit.guild_id, agent_id=agent_id, limit=3 * _WAKE_UPS_SHOWN).items
    return render(
        visit,
        "agents/chat.html",
        200,
        agent=agent,
        history=history,
        older_chats=page.next_cursor,
        wake_ups=[run for run in runs if run.schedule_id][:_WAKE_UPS_SHOWN],
        form=Form(),
        **_thread(visit, chat),
    )


@routes.post("/<agent_id>/chat")
def begin(visit: Visit, agent_id: str) -> Reply:
    """A chat is made by its first message, and named after it."""
    with visit.form.trying():
        message = messages.NewMessage.parse({"text": visit.form["text"]})
        name = shorten(message.text, _LONGEST_NAME, placeholder="…")
        new = chats.NewChat.parse({"agent_ids": [agent_id], "name": name if name != "…" else None})
        chat = chats.create_chat(visit.once, visit.guild_id, new)
        if not chats.get_chat(visit.caller, chat.id).messages:
            messages.send_message(visit.caller, chat.id, message)
        return redirect(visit, visit.url("agents", agent_id, "chat", chat=chat.id))
    return _composer(visit, agent_id, None, visit.form)


@routes.get("/<agent_id>/chat/<chat_id>")
def thread(visit: Visit, agent_id: str, chat_id: str) -> Reply:
    chat, agent = chats.get_chat(visit.caller, chat_id), get_agent(visit.caller, agent_id)
    return render(visit, "chats/thread.html", 200, agent=agent, **_thread(visit, chat))


@routes.post("/<agent_id>/chat/<chat_id>")
def send(visit: Visit, agent_id: str, chat_id: str) -> Reply:
    chat = chats.get_chat(visit.caller, chat_id)
    with visit.form.trying():
        message = messages.NewMessage.parse({"text": visit.form["text"]})
        messages.send_message(visit.once, chat_id, message)
        return with_headers(_composer(visit, agent_id, chat, Form()), {"HX-Trigger": "changed"})
    return _composer(visit, agent_id, chat, visit.form)


def _composer(visit: Visit, agent_id: str, chat: ChatView | None, form: Form) -> Reply:
    agent = get_agent(visit.caller, agent_id)
    return render(visit, "chats/composer.html", agent=agent, chat=chat, form=form)


def _thread(visit: Visit, chat: ChatView | None) -> dict[str, object]:
    if not chat:
        return {"chat": None, "names": agent_names(visit)}
    cursor = visit.query.text("cursor")
    page = messages.list_messages(visit.caller, chat.id, cursor=cursor, limit=_MESSAGES_SHOWN)
    return {
        "chat": chat,
        "names": agent_names(visit),
        "said": page.items[::-1],
        "earlier": page.next_cursor,
        "pending": [] if cursor else [get_run(visit.caller, id_) for id_ in chat.pending_run_ids],
        "deeds": _deeds(visit),
    }


def _deeds(visit: Visit) -> dict[str | None, list[Deed]]:
    """By run, from the guild's latest changes and proposals."""
    deeds: dict[str | None, list[Deed]] = defaultdict(list)
    for proposal in list_proposals(visit.caller, visit.guild_id).items[::-1]:
        text = t(f"chats.proposal.{proposal.status}", summary=proposal.summary)
        link = visit.url("proposals", proposal.id)
        deeds[proposal.by.run_id].append(Deed("git-pull-request", text, link))
    for change in list_changes(visit.caller, visit.guild_id).items[::-1]:
        if change.target_kind == "routine" and not change.actor.proposal_id:
            page = None if change.operation == "delete" else visit.url("routines", change.target_id)
            deeds[change.actor.run_id].append(Deed("alarm-clock", change.summary, page))
    return deeds
