"""Every string that the console shows. The key `runs.title` is `title` in `messages/runs.toml`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).with_name("messages")


def t(key: str, /, **values: object) -> str:
    """Plain text. A message that has `one` and `other` is chosen by the value `count`."""
    message = entry(key)
    if isinstance(message, dict):
        message = message["one" if values["count"] == 1 else "other"]
    return str(message).format(**values)


def entry(key: str) -> Any:
    """A message as it is written, or a whole table of them."""
    name, *path = key.split(".")
    found: Any = _read(name)
    for part in path:
        found = found[part]
    return found


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
