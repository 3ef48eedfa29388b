"""A webhook's body template, and the path to the output in its reply."""

import json
import re

from pydantic import JsonValue

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
WAKE_UP_FIELDS = (
    *("run_id", "guild_id", "agent_id", "schedule_id", "trigger", "scheduled_for", "attempt"),
    *("deadline", "message", "instruction", "previous_run_at", "previous_success_at", "reply_to"),
    *("callback", "model", "memory", "allowed_tools", "decision", "idempotency_key", "chat_id"),
    *("chat", "on_behalf_of", "parent_run_id", "approval_tools", "source", "capabilities"),
)


def check_template(template: JsonValue) -> JsonValue:
    for path in _PLACEHOLDER.findall(json.dumps(template)):
        if path.removeprefix("data.").partition(".")[0] not in WAKE_UP_FIELDS:
            raise ValueError(
                f"A wake-up has no {path[:40]}. Use one of {', '.join(WAKE_UP_FIELDS)}"
            )
    return template


def fill(template: JsonValue, data: JsonValue) -> JsonValue:
    """Replace each `{{path}}`. One that is a whole string keeps its value's JSON type."""
    if isinstance(template, dict):
        return {name: fill(inner, data) for name, inner in template.items()}
    if isinstance(template, list):
        return [fill(inner, data) for inner in template]
    if not isinstance(template, str):
        return template
    if whole := _PLACEHOLDER.fullmatch(template):
        return _value(data, whole)
    return _PLACEHOLDER.sub(lambda match: as_text(_value(data, match)) or "", template)


def at_path(value: JsonValue, path: str) -> JsonValue:
    """The value at a path such as `choices.0.text` or `$.choices[0].text`, or a LookupError."""
    for step in re.findall(r"[^.\[\]]+", path.removeprefix("$")):
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step):
            value = value[int(step)]
        elif isinstance(value, dict):
            value = value[step]
        else:
            raise LookupError(step)
    return value


def as_text(value: JsonValue) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def _value(data: JsonValue, placeholder: re.Match[str]) -> JsonValue:
    try:
        return at_path(data, placeholder[1].removeprefix("data."))
    except LookupError:
        return None
