"""Turning what was typed into the fields of a request."""

import json
import re
import sys
from getpass import getpass
from pathlib import Path
from typing import Any

from infra.cli.text import NOT_UTF8
from shared.rules.errors import Invalid

Fields = dict[str, Any]
_MOST_BYTES = 200 * 1024 * 1024


def given(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


def with_settings(
    fields: Fields, settings: list[str] | None, current: Fields | None = None
) -> Fields:
    """Add each FIELD=VALUE. One with dots changes a part of the `current` value."""
    for setting in settings or ():
        path, equals, text = setting.partition("=")
        *parents, last = (name.strip() for name in path.split("."))
        if not equals or not last:
            raise Invalid("--set: Give a field and a value, such as --set time_limit=600.")
        if parents and parents[0] not in fields:
            fields[parents[0]] = (current or {}).get(parents[0])
        within = fields
        for name in parents:
            within[name] = dict(within[name]) if isinstance(within.get(name), dict) else {}
            within = within[name]
        within[last] = _value(text)
    return fields


def require_change(fields: Fields) -> Fields:
    if not fields:
        raise Invalid("Nothing was given to change. --help lists the options.")
    return fields


def read_file(file: Path) -> str:
    """`-` is standard input."""
    try:
        with file.open("rb") if str(file) != "-" else sys.stdin.buffer as stream:
            data = stream.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise Invalid(f"{file} is over 200 MB. Check that it is the right file.")
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise Invalid(f"{file}:{line}: {NOT_UTF8}") from None
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    if "\0" in text:
        raise Invalid(f"{file} holds a NUL. Save it as UTF-8 text.")
    return re.sub(r"\r\n?", "\n", text)


def text_or_input(text: str | None) -> str | None:
    return read_file(Path("-")) if text == "-" else text


def secret(value: str | None, what: str) -> str:
    """One that is left out is asked for, which keeps it out of the shell's history."""
    if value in (None, "-"):
        value = getpass(f"{what}: ") if sys.stdin.isatty() else sys.stdin.readline()
    if not (value := (value or "").strip()):
        raise Invalid(f"{what} is missing. Type it when asked, or pipe it in.")
    return value


def _value(text: str) -> object:
    try:
        return json.loads(text, parse_constant=str) if text else None
    except (ValueError, RecursionError):
        return text
