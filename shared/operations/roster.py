"""A guild's routines and agents, read once, and the filters that every view of them shares."""

import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import get_args

from pydantic import ValidationError

from shared.operations.access import lost_agent, visible_guild
from shared.operations.callers import Caller
from shared.operations.overlaps import overlaps_among
from shared.rules.days import Days
from shared.rules.english import listed
from shared.rules.errors import Invalid, Unavailable
from shared.rules.ids import guild_of
from shared.rules.jobs import source_name
from shared.runtime import Runtime
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition, Entry, Routine
from shared.store.table import Item, Range
from shared.views.agents import AgentName
from shared.views.health import health_of
from shared.views.overview import RowStatus

STATUSES: tuple[str, ...] = get_args(RowStatus)
VERDICTS = ("ok", "never-runs", "needs-repair")
_OVERLAP = "overlap"


@dataclass(frozen=True)
class Filters:
    """All but `q` take several values, with commas between. One left blank filters nothing."""

    agent_id: str | None = None
    schedule_id: str | None = None
    source: str | None = None
    status: str | None = None
    health: str | None = None
    q: str | None = None
    """Words that must all be in the name, the description or the instruction."""

    @cached_property
    def agent_ids(self) -> set[str]:
        return _values(self.agent_id)

    @cached_property
    def schedule_ids(self) -> set[str]:
        return _values(self.schedule_id)

    @cached_property
    def sources(self) -> set[str]:
        return set(map(source_name, _values(self.source)))

    @cached_property
    def statuses(self) -> set[str]:
        return _chosen("status", self.status, STATUSES)

    @cached_property
    def verdicts(self) -> set[str]:
        return _chosen("health", self.health, (*VERDICTS, _OVERLAP))

    @cached_property
    def words(self) -> list[str]:
        return _folded(self.q or "").split()

    @property
    def by_state(self) -> bool:
        """Whether they ask about how a routine stands, which a deleted one does not."""
        return bool(self.statuses | self.verdicts)

    @property
    def blank(self) -> bool:
        return not (
            self.by_state or self.words or self.agent_ids or self.schedule_ids or self.sources
        )

    def admit(self, schedule_id: str, agent_id: str, definition: Definition) -> bool:
        """By all but status and health."""
        if not (
            _among(schedule_id, self.schedule_ids)
            and _among(agent_id, self.agent_ids)
            and _among(definition.source, self.sources)
        ):
            return False
        if not self.words:
            return True
        text = _folded(f"{definition.name or ''} {definition.description} {definition.instruction}")
        return all(word in text for word in self.words)


@dataclass(frozen=True)
class Roster:
    rt: Runtime
    guild: Guild
    now: datetime
    agents: dict[str, Agent]
    entries: list[Entry]
    unreadable: list[str]

    @property
    def days(self) -> Days:
        return Days(self.guild.timezone, self.guild.former_zones)

    @cached_property
    def kept_since(self) -> datetime:
        """The run of an earlier slot may have been deleted."""
        return self.now - self.rt.settings.retention

    def agent_name(self, agent_id: str) -> AgentName | None:
        agent = self.agents.get(agent_id)
        return AgentName(id=agent.id, name=agent.name) if agent and not agent.job else None

    def status_of(self, entry: Entry) -> RowStatus:
        routine, until = entry.routine, entry.definition.cadence.paused_until
        if routine.ended:
            return "ended"
        if routine.paused == "failures":
            return "auto-paused"
        if routine.paused or (until and self.now < datetime.fromisoformat(until)):
            return "paused"
        halted = self.guild.halt or self.agents[routine.agent_id].halt
        return "held" if halted or not self.guild.routines_enabled else "active"

    def matching(self, filters: Filters) -> list[Entry]:
        statuses, verdicts = filters.statuses, filters.verdicts
        overlapping = self._overlapping() if _OVERLAP in verdicts else set()
        return [
            entry
            for entry in self.entries
            if filters.admit(entry.routine.id, entry.routine.agent_id, entry.definition)
            and (not statuses or self.status_of(entry) in statuses)
            and (
                not verdicts
                or entry.routine.id in overlapping
                or health_of(entry.routine).status in verdicts
            )
        ]

    def _overlapping(self) -> set[str]:
        overlaps = overlaps_among(self.rt, self.guild.id, self.entries, self.agents)
        return {side for each in overlaps for side in (each.schedule_id, each.heartbeat_id)}


def read_roster(caller: Caller, guild_id: str) -> Roster:
    """A routine that cannot be read is named and left out. It never hides the others."""
    guild, now = visible_guild(caller, guild_id), caller.rt.clock.now()
    items = list(caller.rt.store.items(Range(Routine.partition(guild_id))))
    return _roster(caller.rt, guild, now, items)


def roster_of_one(caller: Caller, schedule_id: str) -> Roster:
    """With every agent but no other routine, and not this one either once it is deleted."""
    guild, now = visible_guild(caller, guild_of(schedule_id), "schedule"), caller.rt.clock.now()
    items = caller.rt.store.table.get_many([Routine.key_of(guild.id, schedule_id)])
    return _roster(caller.rt, guild, now, items)


def _roster(rt: Runtime, guild: Guild, now: datetime, items: list[Item]) -> Roster:
    stored = {agent.id: agent for agent in rt.store.query(Agent, guild.id)}
    routines: list[Routine] = []
    for item in items:
        with suppress(ValidationError, Unavailable):
            routines.append(Routine.from_item(item))
    lost = {each.agent_id: lost_agent(each) for each in routines if each.agent_id not in stored}
    agents = {name: agent for name, agent in stored.items() if not agent.deleted} | lost
    gone = {each.id for each in routines if each.expired(now) or each.agent_id not in agents}
    routines = [routine for routine in routines if routine.id not in gone]
    definitions = readable_definitions(rt, guild.id, {r.definition_id for r in routines})
    entries = [
        Entry(routine, definitions[routine.definition_id])
        for routine in routines
        if routine.definition_id in definitions
    ]
    unreadable = {item.key.sk for item in items} - gone - {entry.routine.id for entry in entries}
    return Roster(rt, guild, now, agents, entries, sorted(unreadable))


def readable_definitions(rt: Runtime, guild_id: str, ids: Collection[str]) -> dict[str, Definition]:
    keys = [Definition.key_of(guild_id, each) for each in ids]
    loaded = rt.store.load(keys)
    found: dict[str, Definition] = {}
    for key in keys:
        with suppress(ValidationError, Unavailable):
            if definition := loaded.at(Definition, key):
                found[definition.id] = definition
    return found


def _among(value: str, wanted: set[str]) -> bool:
    return not wanted or value in wanted


def _values(given: str | None) -> set[str]:
    return {value.strip().lower() for value in (given or "").split(",")} - {""}


def _chosen(field: str, given: str | None, choices: tuple[str, ...]) -> set[str]:
    values = {value.replace("_", "-").replace(" ", "-") for value in _values(given)}
    if not values.issubset(choices):
        raise Invalid(f"{field}: Choose from {listed(list(choices))}.", field=field)
    return values


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
