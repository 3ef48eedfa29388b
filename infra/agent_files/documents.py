"""One file: its settings, its body, and the line of each setting."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from infra.agent_files.mistakes import Mistake, mistake
from infra.agent_files.yaml_values import Place, Values, read_yaml
from infra.cli.text import NOT_UTF8

_MOST_BYTES = 1024 * 1024
# Comments may stand above the opening line. The closing one is missing from a file of only YAML.
_OPENING = re.compile(r"(?:(?: *#.*)?\n)*---(?: +#.*)?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)(?: +#.*)?$", re.MULTILINE)
_NO_SETTINGS = "Begin with settings between two lines of ---, and put the prompt below them."


@dataclass(frozen=True)
class Document:
    file: Path
    values: Values
    body: str
    body_line: int

    @property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self.values.data
        return settings

    def find(self, steps: Iterable[str | int]) -> tuple[Place, Any]:
        """The nearest place that the file has, and its value. Other steps are passed over."""
        place: Place = ()
        value = self.values.data
        for step in steps:
            in_list = isinstance(value, list) and step in range(len(value))
            if in_list or (isinstance(value, dict) and step in value):
                place, value = (*place, step), value[step]
        return place, value

    def replace(self, place: Place, value: object) -> None:
        self.find(place[:-1])[1][place[-1]] = value

    def mistake(self, steps: Iterable[str | int], detail: str) -> Mistake:
        place, _ = self.find(steps)
        while place and place not in self.values.lines:
            place = place[:-1]
        return Mistake(self.file, self.values.lines.get(place, 1), detail)


def read_document(file: Path) -> Document:
    text = read_text(file)
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text, opening.end()) if opening else None
    front, body = (text[: closing.start()], text[closing.end() :]) if closing else (text, "")
    values = read_yaml(file, front)
    if values.data is None and closing:
        values.data = {}
    # An empty file would pause every automation, so it is not taken to mean an agent with none.
    if not isinstance(values.data, dict):
        raise mistake(file, values.lines.get((), 1), _NO_SETTINGS)
    return Document(file, values, body.strip(), front.count("\n") + 2)


def read_body(file: Path) -> str:
    """A skill's or a playbook's text, less any front matter."""
    text = read_text(file).strip()
    opening = _OPENING.match(text) if text.startswith("---") else None
    closing = _CLOSING.search(text, opening.end()) if opening else None
    return text[closing.end() :].strip() if closing else text


def read_text(file: Path) -> str:
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise mistake(file, 1, "This file is over 1 MB. Make it smaller.")
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise mistake(file, line, NOT_UTF8) from None
    except OSError as error:
        raise mistake(file, 1, f"This cannot be read: {error.strerror}. Check the file.") from None
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise mistake(file, line, "This holds a NUL. Save the file as UTF-8 text.")
    return "\n".join(line.rstrip() for line in text.split("\n"))
