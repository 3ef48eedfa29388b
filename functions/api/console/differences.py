"""What a change or a proposal alters, field by field and word by word."""

import json
import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from pydantic import JsonValue

from functions.api.console.catalogue import entry, t
from shared.rules.cadence import Cadence

_MOST_COMPARED = 1500
"""Words. Comparing takes time by the square, so longer texts are only set side by side."""
_MOST_SHOWN = 8000
_UNSHOWN = {
    *("id", "guild_id", "created_at", "updated_at", "approval_id", "anchor"),
    *("made_by", "made_through", "resolved_after"),
}
_IN_THE_LABEL = {"cron", "window", "at", "every", "rrule", "event", "timezone"}

Marked = list[tuple[str, bool]]
"""Pieces of a text, each with whether the other side lacks it."""


class Difference(NamedTuple):
    field: str
    before: Marked
    after: Marked


def differences(before: JsonValue, after: JsonValue, names: Mapping[str, str]) -> list[Difference]:
    """`names` gives the name for an agent's id."""
    old, new = (side if isinstance(side, dict) else {} for side in (before, after))
    fields = [name for name in new | old if name not in _UNSHOWN]
    if old.get("label") != new.get("label"):
        fields = [name for name in fields if name not in _IN_THE_LABEL]
    if not old or not new:
        fields = [name for name in fields if (old | new)[name] not in (None, False, [], "")]
    fields.sort(key=lambda name: name != "label" and name not in Cadence.model_fields)
    return [
        Difference(_called(name), *_marked(*(_text(side.get(name), names) for side in (old, new))))
        for name in fields
        if old.get(name) != new.get(name)
    ]


def _called(field: str) -> str:
    return str(entry("changes.fields").get(field) or field.replace("_", " ").capitalize())


def _text(value: JsonValue, names: Mapping[str, str]) -> str:
    if value is None or value == []:
        return ""
    if isinstance(value, bool):
        return t("changes.yes" if value else "changes.no")
    if isinstance(value, list):
        return ", ".join(_text(each, names) for each in value)
    text = names.get(value, value) if isinstance(value, str) else _as_json(value)
    return text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}…"


def _as_json(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False)


def _marked(before: str, after: str) -> tuple[Marked, Marked]:
    old, new = (re.findall(r"\s+|\S+\s*", text) for text in (before, after))
    if not old or not new or max(len(old), len(new)) > _MOST_COMPARED:
        return [(before, False)] * bool(old), [(after, False)] * bool(new)
    steps = SequenceMatcher(None, [w.strip() for w in old], [w.strip() for w in new]).get_opcodes()
    return (
        [("".join(old[a:b]), step != "equal") for step, a, b, _, _ in steps if a < b],
        [("".join(new[a:b]), step != "equal") for step, _, _, a, b in steps if a < b],
    )
