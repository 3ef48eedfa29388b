"""One pass over a manifest, in rehearsal or for real, and what it has found."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from pydantic import JsonValue, StrictBool

from shared.engine.edits import Edit
from shared.operations.bulk import Staging, change_each
from shared.operations.callers import Caller
from shared.rules.errors import Conflict, Forbidden, Invalid, NotFound
from shared.rules.model import Model
from shared.rules.permissions import AgentTool
from shared.store.records.declared import Prints
from shared.views.applying import Action, Difference, Moved, Remark, Subject

_MOST_SHOWN = 200
_LEAD_IN = 40


class Switches(Model):
    dry_run: StrictBool = False
    prune: StrictBool = False
    """Delete the automations that have left their files, in place of pausing them."""
    force: StrictBool = False
    """Overwrite what was changed by hand."""
    paused: StrictBool = False
    """Create routines paused, and on the guild's checklist."""


class Item(Protocol):
    @property
    def subject(self) -> Subject: ...


Each = TypeVar("Each", bound=Item)
Finding = Difference | Remark


@dataclass
class Progress:
    caller: Caller
    guild_id: str
    switches: Switches
    rehearsal: bool
    agent_ids: dict[str, str] = field(default_factory=dict)
    """By the name in the manifest."""
    served: dict[str, tuple[AgentTool, ...] | Invalid] = field(default_factory=dict)
    """Likewise, what its MCP servers said. They are asked once, before the rehearsal's edits."""
    changes: list[Difference] = field(default_factory=list)
    notices: list[Remark] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    unchanged: int = 0

    @property
    def drift(self) -> list[Difference]:
        return [difference for difference in self.changes if difference.action == "drift"]

    def each(self, items: Sequence[Each], begin: Staging[Each, list[Finding]]) -> list[bool]:
        """Stage them all, and say which differed. A rehearsal goes on past a refusal."""

        def begin_guarded(edit: Edit, some: Sequence[Each]) -> Callable[[Each], _Staged]:
            stage = begin(edit, some)
            return lambda item: self._staged(stage, item)

        differed = []
        for found, problem in change_each(self.caller, self.guild_id, items, begin_guarded):
            changes = [each for each in found if isinstance(each, Difference)]
            self.changes += changes
            self.notices += [each for each in found if isinstance(each, Remark)]
            self.problems += [problem] if problem else []
            differed.append(bool(changes))
        return differed

    def prints(self, values: Mapping[str, Any]) -> Prints:
        """Keyed, since a value may be a secret that a plain hash would let someone guess."""
        sign = self.caller.rt.vault.sign
        return {
            name: sign("declared", json.dumps(value, sort_keys=True))[:12]
            for name, value in values.items()
        }

    def _staged(self, stage: Callable[[Each], list[Finding]], item: Each) -> "_Staged":
        try:
            return stage(item), None
        except (Invalid, Conflict, Forbidden, NotFound) as refusal:
            if not self.rehearsal:
                raise
            where = refusal.facts.get("field")
            return [], Remark.showing(item.subject, field=where, detail=refusal.detail)


_Staged = tuple[list[Finding], Remark | None]


def differing(some: Mapping[str, Any], others: Mapping[str, Any]) -> set[str]:
    return {name for name in some.keys() | others.keys() if some.get(name) != others.get(name)}


def difference(
    subject: Subject,
    action: Action,
    before: Mapping[str, JsonValue],
    after: Mapping[str, JsonValue],
    **more: Any,
) -> Difference:
    names = sorted(differing(before, after))
    fields = {name: _moved(before.get(name), after.get(name)) for name in names}
    return Difference.showing(subject, action=action, fields=fields, **more)


def _moved(before: JsonValue, after: JsonValue) -> Moved:
    old, new = (
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)
        for each in (before, after)
    )
    if max(len(old), len(new)) <= _MOST_SHOWN:
        return Moved(before=before, after=after)
    differs = (n for n, (was, now) in enumerate(zip(old, new, strict=False)) if was != now)
    start = max(0, next(differs, min(len(old), len(new))) - _LEAD_IN)
    return Moved(before=before and _stretch(old, start), after=after and _stretch(new, start))


def _stretch(text: str, start: int) -> str:
    end = start + _MOST_SHOWN
    return "…" * (start > 0) + text[start:end] + "…" * (len(text) > end)
