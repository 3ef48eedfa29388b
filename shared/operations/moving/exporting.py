"""A guild's definitions, cursors and Memory, a section at a time. Nothing sealed is opened."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from pydantic import JsonValue

from shared.engine.permissions import grant_for
from shared.operations.access import entries_of, visible_guild
from shared.operations.callers import Caller
from shared.operations.schedules import entries_in
from shared.rules import exports
from shared.rules.exports import Cursors, SavedRoutine, Section
from shared.rules.masking import without_secrets
from shared.rules.model import Model
from shared.store.record import Record
from shared.store.records.agents import Agent
from shared.store.records.channels import Channel
from shared.store.records.chats import Chat
from shared.store.records.declared import Declared
from shared.store.records.events import Connection
from shared.store.records.guilds import Guild
from shared.store.records.hooks import HookState, Lifecycle
from shared.store.records.memories import Memory
from shared.store.records.routines import Entry, Routine
from shared.store.records.texts import AgentText
from shared.views.pages import MOST_PAGE_BYTES, Page

R = TypeVar("R", bound=Record)
Saved = dict[str, JsonValue]
_Found = Iterator[tuple[str, Saved]]
"""Each with the cursor that leads past it."""
_READ = 100


def export_section(
    caller: Caller, guild_id: str, section: Section, cursor: str | None = None
) -> Page[Saved]:
    """A page may be short, or empty, and still have a next."""
    reader = _Reader(caller, visible_guild(caller, guild_id), cursor)
    read: Callable[[], _Found] = getattr(reader, section)
    items: list[Saved] = []
    size = 0
    for place, item in read():
        size += len(json.dumps(item))
        if items and size > MOST_PAGE_BYTES:
            return Page[Saved](items=items, next_cursor=cursor)
        items.append(item)
        cursor = place
    return Page[Saved](items=items, next_cursor=reader.next_cursor)


class _Reader:
    """One method for each section."""

    def __init__(self, caller: Caller, guild: Guild, cursor: str | None) -> None:
        self._store, self._now = caller.rt.store, caller.rt.clock.now()
        self._guild, self._cursor = guild, cursor
        self.next_cursor: str | None = None

    def settings(self) -> _Found:
        yield "", _saved(exports.SavedSettings.showing(self._guild))

    def channels(self) -> _Found:
        for each in self._page(Channel):
            yield each.id, _saved(exports.SavedChannel.showing(each, kind=each.service))

    def connections(self) -> _Found:
        for each in self._page(Connection):
            yield each.id, _saved(exports.SavedConnection.showing(each, kind=each.form))

    def lifecycles(self) -> _Found:
        for each in self._page(Lifecycle):
            yield each.id, without_secrets(_saved(exports.SavedLifecycle.showing(each)))

    def agents(self) -> _Found:
        agents = [agent for agent in self._page(Agent) if not agent.deleted and not agent.job]
        memories = self._store.get_many(Memory, self._guild.id, (agent.id for agent in agents))
        for agent in agents:
            memory = memories[agent.id].text if agent.id in memories else None
            saved = _saved(exports.SavedAgent.showing(agent, memory=memory))
            yield agent.id, saved | {"runner": _runner_of(agent)}

    def texts(self) -> _Found:
        texts = self._page(AgentText)
        agents = self._agents([text.id.partition("#")[0] for text in texts])
        for text in texts:
            if (agent_id := text.id.partition("#")[0]) in agents:
                yield text.id, _saved(exports.SavedText.showing(text, agent_id=agent_id))

    def chats(self) -> _Found:
        named = {entry.definition.chat_id for entry in entries_in(self._store, self._guild.id)}
        ids = sorted(each for each in named if each and each > (self._cursor or ""))
        chats = self._store.get_many(Chat, self._guild.id, ids)
        for chat_id in filter(chats.__contains__, ids):
            yield chat_id, _saved(exports.SavedChat.showing(chats[chat_id]))

    def routines(self) -> _Found:
        store, guild_id, routines = self._store, self._guild.id, self._page(Routine)
        agents = self._agents([routine.agent_id for routine in routines])
        states = store.get_many(HookState, guild_id, (routine.id for routine in routines))
        automations = {each.schedule_id: each.name for each in store.query(Declared, guild_id)}
        for entry in entries_of(store, routines):
            if agent := agents.get(entry.routine.agent_id):
                its_id = entry.routine.id
                saved = self._routine(entry, agent, states.get(its_id))
                yield its_id, _saved(saved.but(automation=automations.get(its_id)))

    def _routine(self, entry: Entry, agent: Agent, state: HookState | None) -> SavedRoutine:
        routine, definition = entry
        grant = grant_for(self._guild, agent, definition)
        job = _saved(definition, "owner", "pause_warning") | {"runner": _runner_of(agent)}
        cursors = Cursors.showing(routine, runs=routine.plan.runs, hook_state=state and state.value)
        fields: dict[str, Any] = {
            **definition.cadence.fields_of(SavedRoutine),
            **definition.fields_of(SavedRoutine),
            **routine.fields_of(SavedRoutine),
            "agent_id": None if agent.job else agent.id,
            "job": job if agent.job else None,
            "allowed_tools": grant.allowed,
            "approval_tools": grant.approval,
            "paused": routine.paused not in (None, "import", "ended"),
            "cursors": cursors,
        }
        # What is stored is taken as it is, even if a newer version would no longer accept it.
        return SavedRoutine.model_construct(**fields)

    def _page(self, kind: type[R]) -> list[R]:
        records = self._store.query(kind, self._guild.id, after=self._cursor, limit=_READ + 1)
        if len(records) > _READ:
            self.next_cursor = records[_READ - 1].id
        return [record for record in records[:_READ] if not record.expired(self._now)]

    def _agents(self, ids: Sequence[str]) -> dict[str, Agent]:
        agents = self._store.get_many(Agent, self._guild.id, set(ids))
        return {agent.id: agent for agent in agents.values() if not agent.deleted}


def _saved(model: Model, *only: str) -> Saved:
    return model.model_dump(mode="json", exclude_defaults=True, include=set(only) or None)


def _runner_of(agent: Agent) -> JsonValue:
    """A stored runner has masks where its credentials are."""
    runner: JsonValue = without_secrets(_saved(agent.runner))
    return runner
