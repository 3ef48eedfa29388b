"""Writing in a chat, which starts a run for each agent addressed, and reading it."""

import re
from typing import Annotated

from shared.engine.admission import enqueue
from shared.engine.edits import Edit
from shared.engine.posting import MOST_PENDING, post
from shared.engine.scenes import Scene
from shared.engine.snapshot import new_run
from shared.operations.access import own_guild, require_operator
from shared.operations.callers import Caller
from shared.operations.chats import Members, visible_chat
from shared.operations.editing import create
from shared.rules.errors import Conflict, Invalid, TooMany
from shared.rules.ids import guild_of, new_id, timed_id
from shared.rules.model import Model, trimmed
from shared.rules.runs import Trigger
from shared.store.records.agents import Agent, Lock
from shared.store.records.chats import Asking, Chat, Message
from shared.store.records.runs import RunInput
from shared.views.chats import MessageView, message_view
from shared.views.pages import PAGE, Page, cut


class NewMessage(Model):
    text: Annotated[str, trimmed(16_000)]
    to: Members | None = None
    """Who answers. Unless given: those named with an @, or else every agent in the chat."""


def send_message(caller: Caller, chat_id: str, given: NewMessage) -> MessageView:
    """The message and its runs are written together. Each run waits its turn for its agent."""

    def work(edit: Edit) -> MessageView:
        chat = visible_chat(caller, chat_id)
        require_operator(caller)
        agents, named = _addressed(caller, chat, given)
        if len(chat.pending_run_ids) + len(agents) > MOST_PENDING:
            raise TooMany(f"This chat already waits for {MOST_PENDING} answers. Let them come.")
        run_ids = _start_runs(edit, caller, chat, agents, given.text, named=named)
        message = post(
            edit.rt,
            edit.tx,
            chat.but(pending_run_ids=chat.pending_run_ids + run_ids),
            given.text,
            edit.now,
            message_id=new_id("msg", chat.guild_id),
            speaker="person",
            author=caller.actor.name,
            person_id=caller.actor.person_id,
            run_ids=run_ids,
        )
        return message_view(message)

    return create(caller, guild_of(chat_id), MessageView, work)


def list_messages(
    caller: Caller,
    chat_id: str,
    *,
    after: int | None = None,
    cursor: str | None = None,
    limit: int = PAGE,
) -> Page[MessageView]:
    """Newest first, down to the one numbered `after`, which is left out."""
    chat = visible_chat(caller, chat_id)
    newest = caller.rt.store.query(
        Message,
        chat.guild_id,
        prefix=f"{chat.id}#",
        after=Message.id_for(chat.id, after or 0),
        before=min(Message.id_after(chat), f"{chat.id}#{cursor or '~'}"),
        descending=True,
        limit=limit + 1,
    )
    messages, last = cut(newest, limit)
    return Page[MessageView](
        items=[message_view(each) for each in messages],
        next_cursor=last and last.partition("#")[2],
    )


def _addressed(caller: Caller, chat: Chat, given: NewMessage) -> tuple[list[Agent], bool]:
    """Who answers, and whether the sender chose them."""
    stored = caller.rt.store.get_many(Agent, chat.guild_id, chat.agent_ids)
    members = [
        agent for each in chat.agent_ids if (agent := stored.get(each)) and not agent.deleted
    ]
    named = [agent for agent in members if agent.id in (given.to or ())]
    if len(named) < len(given.to or ()):
        raise Invalid("to: This chat has no such agent. Check its agent_ids.", field="to")
    named = named or _mentioned(given.text, members)
    awake = [agent for agent in members if not agent.archived]
    agents = named or [agent for agent in awake if caller.may_change(agent.id)] or members
    if not agents:
        raise Conflict("This chat's agents have been deleted. Start another.", code="no-agent")
    for agent in agents:
        require_operator(caller, agent.id)
        if agent.archived:
            raise Conflict(f'"{agent.name}" is archived. Restore it first.', code="agent-archived")
    return agents, bool(named)


def _mentioned(text: str, members: list[Agent]) -> list[Agent]:
    # Longest first, so that "@Scribe Two" is not also taken for "@Scribe".
    names = sorted((re.escape(agent.name) for agent in members), key=len, reverse=True)
    said = re.findall(rf"(?<!\w)@({'|'.join(names)})(?![\w-])", text, re.IGNORECASE)
    return [agent for agent in members if agent.name.casefold() in map(str.casefold, said)]


def _start_runs(
    edit: Edit, caller: Caller, chat: Chat, agents: list[Agent], text: str, *, named: bool
) -> tuple[str, ...]:
    guild, now = own_guild(caller, chat.guild_id), edit.now
    locks = edit.rt.store.get_many(Lock, guild.id, [agent.id for agent in agents])
    run_ids = tuple(timed_id("run", guild.id, now) for _ in agents)
    for agent, run_id in zip(agents, run_ids, strict=True):
        lock = locks.get(agent.id) or Lock(guild_id=guild.id, id=agent.id)
        scene = Scene(edit.rt, guild, agent, lock, None, None)
        person_id = caller.actor.person_id
        run = new_run(scene, run_id, Trigger.CHAT, now, chat_id=chat.id, person_id=person_id)
        enqueue(edit.tx, scene, run, now, RunInput(guild_id=guild.id, id=run_id, message=text))
        edit.tx.check(agent)
        edit.tx.put(
            Asking(
                guild_id=guild.id,
                id=run_id,
                number=chat.messages + 1,
                agent_ids=caller.agent_ids,
                others=() if named else tuple(each.id for each in agents if each is not agent),
                expires_at=now + edit.rt.settings.history,
            )
        )
    return run_ids
