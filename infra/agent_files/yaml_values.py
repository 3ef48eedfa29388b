"""YAML as JSON values, with the line that each came from.

PyYAML parses. Its own loaders are not used, since they take the last of two equal keys, lose
the lines, and follow YAML 1.1, in which `on` is true and `12:30` is 750.
"""

import re
import unicodedata
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from infra.agent_files.mistakes import Mistakes, mistake
from shared.rules.model import MAX_DEPTH

Place = tuple[str | int, ...]

_MOST_ALIASED = 50_000
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,30})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,30})\.[0-9]{1,30}")
# Text copied from a web page has no-break spaces here, which YAML does not take for spaces.
_LAYOUT = re.compile(r"^[- \xa0]*(?:[^\s:]+:[ \xa0]+)?", re.MULTILINE)
_HASH_WORD = re.compile(r"[ \t]+(#[^\s#]+)")
_MAY_HOLD_A_HASH = {"message", "description", "delivery", "channels", "chat_name", "system_prompt"}
_QUOTES = "If a value holds : or #, or begins with * { [ @ or a quote, put it in quotes."


@dataclass
class Values:
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    unquoted: dict[Place, str] = field(default_factory=dict)
    """Each value that was written without quotes, as it was written."""


def read_yaml(file: Path, text: str) -> Values:
    text = _LAYOUT.sub(lambda found: found[0].replace("\xa0", " "), text)
    try:
        return _Reader(file, text).read()
    except yaml.MarkedYAMLError as error:
        raise _not_yaml(file, text, error) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise mistake(file, line, "This line holds a control character. Remove it.") from None


def _not_yaml(file: Path, text: str, error: yaml.MarkedYAMLError) -> Mistakes:
    unclosed = "quoted" in (error.context or "") or "simple key" in (error.context or "")
    mark = error.context_mark if unclosed else error.problem_mark
    number = mark.line if mark else 0
    line = "".join(text.split("\n")[number : number + 1]).lstrip(" ")
    cures = {"\t": "Indent with spaces, not tabs.", "`": "Remove the lines of backticks."}
    cure = cures.get(line[:1], f"Check its indentation. {_QUOTES}")
    return mistake(file, number + 1, f"This is not YAML ({error.problem}). {cure}")


class _Reader:
    def __init__(self, file: Path, text: str) -> None:
        self._file, self._text = file, text
        self._events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self._values = Values()
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = self._aliased = 0

    def read(self) -> Values:
        documents = (each for each in self._events if isinstance(each, yaml.DocumentStartEvent))
        if next(documents, None):
            self._values.data = self._value(next(self._events), ())
        if second := next(documents, None):
            raise self._wrong(second, "Front matter needs a --- above it too. Add one as line 1.")
        return self._values

    def _value(self, event: Any, place: Place) -> Any:
        self._values.lines.setdefault(place, _line(event))
        if len(place) > MAX_DEPTH // 2:
            raise self._wrong(event, f"This nests over {MAX_DEPTH // 2} levels deep. Flatten it.")
        if isinstance(event, yaml.AliasEvent):
            return self._aliased_value(event)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._wrong(event, "YAML tags are not read. Put a value with a ! in quotes.")
        before, self._count = self._count, self._count + 1
        if isinstance(event, yaml.MappingStartEvent):
            value: Any = self._mapping(place)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, n)) for n, item in enumerate(self._inside())]
        else:
            value = self._scalar(event, place)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _inside(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._inside():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._wrong(event, f"A key must be plain text. {_QUOTES}")
            key = unicodedata.normalize("NFC", event.value).strip()
            if key in own:
                first = self._values.lines[*place, key]
                raise self._wrong(event, f"{key}: This key is on line {first} too. Remove one.")
            self._values.lines[*place, key] = _line(event)
            own[key] = self._value(next(self._events), (*place, key))
            if key == "<<" and not all(isinstance(each, dict) for each in _as_list(own[key])):
                raise self._wrong(event, "<< merges keys. Give it an alias such as *defaults.")
        for merged in _as_list(own.pop("<<", [])):
            own |= {key: value for key, value in merged.items() if key not in own}
        return own

    def _scalar(self, event: Any, place: Place) -> Any:
        text = event.value
        if event.style or event.tag:
            return text
        lost = _HASH_WORD.match(self._text, event.end_mark.index)
        if lost and _MAY_HOLD_A_HASH.intersection(place[-1:]):
            cure = "Put the value in quotes, or a space after the #."
            raise self._wrong(event, f"{place[-1]}: YAML reads {lost[1]} as a comment. {cure}")
        self._values.unquoted[place] = text
        if text.lower() in _WORDS:
            return _WORDS[text.lower()]
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _DECIMAL.fullmatch(text) else text

    def _aliased_value(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._wrong(event, f"Nothing above is marked &{event.anchor}. {_QUOTES}")
        value, size = self._anchors[event.anchor]
        self._count, self._aliased = self._count + size, self._aliased + size
        if self._aliased > _MOST_ALIASED:
            raise self._wrong(event, f"Aliases make over {_MOST_ALIASED:,} values. Use fewer.")
        return deepcopy(value)

    def _wrong(self, event: Any, detail: str) -> Mistakes:
        return mistake(self._file, _line(event), detail)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
