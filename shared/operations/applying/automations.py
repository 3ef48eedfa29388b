"""A manifest's automations, and those that have left it. No other routine is ever read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from shared.engine.edits import Edit
from shared.engine.revising import add_routine, remove_routine, revise_routine, set_paused
from shared.operations.access import entries_of, require_operator, visible_guild
from shared.operations.applying.progress import Finding, Progress, difference, differing
from shared.operations.schedules import NewSchedule, SchedulePatch, define, patched
from shared.rules.cadence import Cadence, label_of
from shared.rules.errors import NotFound
from shared.rules.manifest import PAUSES, TIMING_FIELDS, Automation, DeclaredAgent
from shared.store.records.agents import Agent
from shared.store.records.declared import Declared, Prints
from shared.store.records.guilds import Guild
from shared.store.records.routines import Entry, Routine
from shared.views.applying import Action, Difference, Remark, Subject

_OPTIONS = set(Automation.model_fields) - set(Cadence.model_fields)
_LEFT = "It has left its file. Apply with --prune to delete it."
_BACK = "It was paused when it left its file, and apply undoes no pause. Resume it."


@dataclass(frozen=True)
class _Item:
    subject: Subject
    agent_id: str
    id: str
    declared: Automation | None


def apply_automations(progress: Progress, agents: Sequence[DeclaredAgent]) -> None:
    names = {progress.agent_ids[agent.name]: agent.name for agent in agents}

    def item(agent_id: str, name: str, declared: Automation | None) -> _Item:
        subject = Subject(kind="automation", name=name, agent=names[agent_id])
        return _Item(subject, agent_id, Declared.id_for(agent_id, name), declared)

    wanted = [
        item(progress.agent_ids[agent.name], automation.name, automation)
        for agent in agents
        for automation in agent.automations
    ]
    kept = {each.id for each in wanted}
    gone = [
        item(agent_id, last.name, None)
        for last in progress.caller.rt.store.query(Declared, progress.guild_id)
        if last.schedule_id and last.id not in kept and (agent_id := _agent_of(last)) in names
    ]

    def begin(edit: Edit, some: Sequence[_Item]) -> Callable[[_Item], list[Finding]]:
        return _Staging(progress, edit, some).stage

    # Those that are pruned make room for the rest.
    progress.each(gone, begin)
    progress.unchanged = progress.each(wanted, begin).count(False)


class _Staging:
    """The next few automations, in one edit."""

    def __init__(self, progress: Progress, edit: Edit, items: Sequence[_Item]) -> None:
        self._progress, self._caller, self._edit = progress, progress.caller, edit
        self._force = progress.switches.force
        store, guild_id = edit.rt.store, edit.guild_id
        self._guild: Guild = visible_guild(self._caller, guild_id)
        self._agents = store.get_many(Agent, guild_id, (item.agent_id for item in items))
        self._last = store.get_many(Declared, guild_id, (item.id for item in items))
        made = filter(None, (last.schedule_id for last in self._last.values()))
        routines = store.get_many(Routine, guild_id, made).values()
        present = [routine for routine in routines if not routine.expired(edit.now)]
        self._entries = {entry.routine.id: entry for entry in entries_of(store, present)}

    def stage(self, item: _Item) -> list[Finding]:
        agent, last = self._agents.get(item.agent_id), self._last.get(item.id)
        if not agent or agent.deleted:
            raise NotFound("agent", "It was deleted meanwhile.")
        entry = self._entries.get(last.schedule_id or "") if last else None
        if not item.declared:
            return self._remove(item, last, entry) if last else []
        if last and entry:
            return self._revise(item, item.declared, agent, last, entry)
        if last and last.ends and last.said["timing"] == self._said(item.declared)["timing"]:
            return []
        if last and not (last.ends or last.removed or self._force):
            return [Difference.showing(item.subject, action="drift", detail="It was deleted.")]
        return self._create(item, item.declared, agent, last)

    def _create(
        self, item: _Item, declared: Automation, agent: Agent, last: Declared | None
    ) -> list[Finding]:
        given = NewSchedule(**_values(declared, declared.model_fields_set))
        definition = define(self._edit, self._caller, self._guild, agent, given)
        paused = self._progress.switches.paused
        entry = add_routine(self._edit, agent.id, definition, paused="recipe" if paused else None)
        blank = Declared(guild_id=agent.guild_id, id=item.id, name=declared.name)
        self._stamp(declared, last or blank, entry)
        detail = label_of(definition.cadence) + "; paused" * paused
        return [
            Difference.showing(item.subject, action="create", id=entry.routine.id, detail=detail)
        ]

    def _revise(
        self, item: _Item, declared: Automation, agent: Agent, last: Declared, old: Entry
    ) -> list[Finding]:
        now = self._made(old)
        by_hand = differing(now, last.made)
        new = old
        if stale := by_hand | differing(self._said(declared), last.said):
            named = stale | TIMING_FIELDS if "timing" in stale else stale
            # Permissions are resolved against an agent's tools.
            named = named | {"permissions"} if "agent_id" in stale else named
            patch = SchedulePatch(**_values(declared, named))
            moved = old._replace(routine=old.routine.but(agent_id=agent.id))
            new = patched(self._edit, self._caller, self._guild, agent, moved, patch)
        if by_hand & differing(now, self._made(new)) and not self._force:
            return [_difference(item, "drift", old, new)]
        if stale:
            require_operator(self._caller, old.routine.agent_id)
            new = revise_routine(self._edit, old, new)
        self._stamp(declared, last, new)
        found: list[Finding] = [] if new is old else [_difference(item, "update", old, new)]
        if old.routine.paused == "removed":
            found.append(Remark.showing(item.subject, detail=_BACK))
        return found

    def _remove(self, item: _Item, last: Declared, entry: Entry | None) -> list[Finding]:
        if not entry:
            self._edit.tx.delete(last)
            return []
        routine, prune = entry.routine, self._progress.switches.prune
        if routine.paused and not prune:
            if not last.removed:
                self._edit.tx.put(last.but(removed=True))
            return [Remark.showing(item.subject, detail=_LEFT)]
        resumed = last.removed and not prune
        if not self._force and (resumed or self._made(entry) != last.made):
            detail = f"It has left its file, but was {'resumed' if resumed else 'edited'} by hand."
            return [Difference.showing(item.subject, action="drift", id=routine.id, detail=detail)]
        require_operator(self._caller, routine.agent_id)
        if prune:
            remove_routine(self._edit, entry)
            self._edit.tx.delete(last)
            return [Difference.showing(item.subject, action="delete", id=routine.id)]
        set_paused(self._edit, entry, "removed")
        self._edit.tx.put(last.but(removed=True))
        return [Difference.showing(item.subject, action="pause", id=routine.id, detail=_LEFT)]

    def _stamp(self, declared: Automation, last: Declared, entry: Entry) -> None:
        stamp = last.but(
            name=declared.name,
            schedule_id=entry.routine.id,
            said=self._said(declared),
            made=self._made(entry),
            ends=entry.definition.cadence.at is not None,
            removed=False,
        )
        if stamp != last:
            self._edit.tx.put(stamp)

    def _said(self, declared: Automation) -> Prints:
        values = declared.model_dump(mode="json", exclude_defaults=True)
        timing = {name: values.pop(name) for name in TIMING_FIELDS & values.keys()}
        return self._progress.prints(values | {"timing": timing})

    def _made(self, entry: Entry) -> Prints:
        cadence = entry.definition.cadence
        timing = cadence.model_dump(mode="json", exclude_defaults=True, exclude=set(PAUSES))
        return self._progress.prints(_shown(entry) | {"timing": timing})


def _agent_of(last: Declared) -> str:
    return last.id.partition("#")[0]


def _values(declared: Automation, names: set[str]) -> dict[str, Any]:
    return {name: getattr(declared, name) for name in names & (_OPTIONS | TIMING_FIELDS)}


def _shown(entry: Entry) -> dict[str, JsonValue]:
    options = entry.definition.model_dump(mode="json", exclude_defaults=True, include=_OPTIONS)
    return options | {"agent_id": entry.routine.agent_id}


def _difference(item: _Item, action: Action, old: Entry, new: Entry) -> Difference:
    before, after = _shown(old), _shown(new)
    was, now = old.definition.cadence, new.definition.cadence
    if label_of(was) != label_of(now):
        before["timing"], after["timing"] = label_of(was), label_of(now)
    elif was != now:
        before |= was.model_dump(mode="json", exclude_defaults=True)
        after |= now.model_dump(mode="json", exclude_defaults=True)
    return difference(item.subject, action, before, after, id=old.routine.id)
