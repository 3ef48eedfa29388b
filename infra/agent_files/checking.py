"""Checking a document's keys and values, and saying on which line each mistake is."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from infra.agent_files.documents import Document
from infra.agent_files.environment import REFERENCE, Environment
from infra.agent_files.mistakes import Mistake, Mistakes
from infra.agent_files.shapes import KEYS, NOT_IN_A_FILE, AgentFile, RunnerBlock, Shape
from infra.agent_files.yaml_values import Place
from shared.rules.errors import from_validation
from shared.rules.model import Model

M = TypeVar("M", bound=Model)
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NEEDS_KEYS = {"model_type", "model_attributes_type", "dict_type"}


def checked(document: Document, environment: Environment | None) -> AgentFile:
    """With no environment, each `${NAME}` is left as it is."""
    settings = document.settings
    if isinstance(settings.get("runner"), str):
        settings["runner"] = {"kind": settings["runner"]}
    mistakes = list(_unknown_keys(document))
    mistakes += environment.fill(document) if environment else ()
    if mistakes:
        raise Mistakes(mistakes)
    _drop_empty_keys(document)
    if "runner" in settings:
        _, errors = _validated(document, RunnerBlock, {"runner": settings["runner"]})
        mistakes += [_worded(document, each) for each in errors if not _is_reference(each)]
    file, errors = _validated(document, AgentFile, settings)
    if mistakes or not file:
        raise Mistakes([*mistakes, *(_worded(document, error) for error in errors)])
    return file


def _shaped(document: Document) -> Iterator[tuple[Shape, Place, dict[str, Any]]]:
    yield "agent", (), document.settings
    automations = document.settings.get("automations")
    for name, entry in automations.items() if isinstance(automations, dict) else ():
        if isinstance(entry, dict):
            yield "automation", ("automations", name), entry
            if isinstance(schedule := entry.get("schedule"), dict):
                yield "schedule", ("automations", name, "schedule"), schedule


def _unknown_keys(document: Document) -> Iterator[Mistake]:
    for shape, place, keys in _shaped(document):
        for key in keys.keys() - KEYS[shape]:
            detail = f"{key[:80]}: There is no such key here. {_cure(shape, key)}"
            yield document.mistake((*place, key), detail)


def _cure(shape: Shape, key: str) -> str:
    if key in NOT_IN_A_FILE:
        return NOT_IN_A_FILE[key]
    if shape == "automation" and key in KEYS["schedule"]:
        return "Put it under schedule."
    if shape == "agent" and key in KEYS["automation"]:
        return "Put it under one of the automations."
    if nearest := get_close_matches(key[:80].lower(), KEYS[shape], n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Check its indentation, or use one of {', '.join(sorted(KEYS[shape]))}."


def _drop_empty_keys(document: Document) -> None:
    """A key with nothing after it is as good as absent."""
    for _, _, keys in _shaped(document):
        for key in [key for key, value in keys.items() if value is None]:
            del keys[key]


def _validated(
    document: Document, model: type[M], data: object
) -> tuple[M | None, list[ErrorDetails]]:
    """What a value means depends on where it stands, so a first failure settles that."""
    while True:
        try:
            return model.model_validate(data), []
        except ValidationError as failure:
            errors = failure.errors()
        if not sum(_reread(document, error) for error in errors):
            return None, errors


def _reread(document: Document, error: ErrorDetails) -> bool:
    place, value = document.find(error["loc"])
    if error["type"] == "union_tag_invalid":
        place, value = document.find([*place, "kind"])
    elif value is not error["input"]:
        return False
    meant = _meant(error["type"], value, document.values.unquoted.get(place))
    if meant is not None and meant != value:
        document.replace(place, meant)
    return meant is not None and meant != value


def _meant(error_type: str, value: object, written: str | None) -> object:
    if not isinstance(value, str):
        return written or None if error_type == "string_type" else None
    match error_type:
        case "bool_type":
            return _SWITCHES.get(value.lower())
        case "int_type" if re.fullmatch(r"[0-9]{1,12}", value):
            return int(value)
        case "literal_error" | "union_tag_invalid":
            return value.lower()
        case "tuple_type":
            return [each.strip() for each in value.split(",")]
    return None


def _is_reference(error: ErrorDetails) -> bool:
    """A value that is still `${NAME}` cannot be judged."""
    value = error["input"]
    value = (
        value.get("model") if isinstance(value, dict) and error["type"] == "value_error" else value
    )
    return isinstance(value, str) and REFERENCE.search(value) is not None


def _worded(document: Document, error: ErrorDetails) -> Mistake:
    place, _ = document.find(error["loc"])
    key = error["loc"][-1] if error["type"] == "missing" else next(reversed(place), "settings")
    if error["type"] in _NEEDS_KEYS:
        detail = f"{key}: Give keys and their values here, each on an indented line of its own."
    elif error["type"] == "union_tag_invalid":
        place, kinds = (*place, "kind"), error.get("ctx", {}).get("expected_tags")
        detail = f"kind: There is no such kind of {key}. Use one of {kinds}."
    elif error["type"] == "union_tag_not_found":
        detail = f"{key}: Add its kind, such as kind: webhook."
    else:
        detail = from_validation([{**error, "loc": (key,)}]).detail
    return document.mistake(place, detail)
