"""Telling which kind of file this is."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from infra.cli.inputs import read_file
from infra.moving import exports
from shared.rules.errors import Invalid
from shared.rules.model import check_json

_SPACE = re.compile(r"\s*")
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
"""As it comes when pasted from a chat or a wiki. No line of JSON or of a crontab is like it."""
_MOST_CRONTAB = 1024 * 1024


class Source(NamedTuple):
    kind: Literal["crontab", "scheduler", "export"]
    content: Any


def read_source(file: Path) -> Source:
    text = _FENCE.sub("", read_file(file))
    if not text.strip():
        raise Invalid(f"{file} is empty. There is nothing to import.")
    if not text.lstrip().startswith(("{", "[", "//", "/*")):
        if len(text) > _MOST_CRONTAB:
            raise Invalid(f"{file} is over 1 MB and is not JSON. Check that it is a crontab.")
        return Source("crontab", text)
    try:
        values = list(_json_values(text))
        check_json(values)
        if len(values) == 1 and isinstance(values[0], dict) and "format" in values[0]:
            if values[0]["format"] != exports.FORMAT:
                raise Invalid(f'format: An export of Routines has "{exports.FORMAT}".')
            exports.check(values[0])
            return Source("export", values[0])
    except json.JSONDecodeError as error:
        where = f"{file}:{error.lineno}:{error.colno}"
        raise Invalid(f"{where}: This is not valid JSON: {error.msg}. Correct it.") from None
    except (ValueError, RecursionError):
        raise Invalid(f"{file}: This nests too deep or has a huge number. Check it.") from None
    except Invalid as refusal:
        raise Invalid(f"{file}: {refusal.detail}") from None
    return Source("scheduler", [each for value in values for each in _schedules_in(value)])


def _json_values(text: str) -> Iterator[Any]:
    """One after another, as a shell loop over `get-schedule` leaves them."""
    decoder, at = json.JSONDecoder(object_pairs_hook=_without_repeats), 0
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        value, at = decoder.raw_decode(text, at)
        yield value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise Invalid(f"The key {key[:60]!r} is given twice. Keep one.")
        found[key] = value
    return found


def _schedules_in(value: Any) -> list[Any]:
    value = value.get("Schedules", value) if isinstance(value, dict) else value
    return value if isinstance(value, list) else [value]
