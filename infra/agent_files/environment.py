"""Filling in `${NAME}`. A file may be a stranger's, so it reads only what it is allowed to."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from infra.agent_files.documents import Document
from infra.agent_files.mistakes import Mistake
from infra.agent_files.yaml_values import Place

REFERENCE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")
_ORIGIN = re.compile(r"(?:[^/]*//)?[^/]*")


@dataclass
class Environment:
    values: Mapping[str, str]
    allowed: Collection[str] = ()
    ask: Callable[[str], bool] = lambda _: False
    """Whether the user agrees to this use of a variable that is not among the allowed."""
    _answers: dict[tuple[str, str], bool] = field(default_factory=dict)

    def fill(self, document: Document) -> Iterator[Mistake]:
        for key in ("runner", "channels"):
            # Listed first, so that where a value goes is told as written, with no secret in it.
            for place, text, target in list(_texts((key,), document.settings.get(key), "")):
                names = [name for escaped, name in REFERENCE.findall(text) if not escaped]
                refusals = [self._refusal(document, place, name, target) for name in names]
                if any(refusals):
                    yield from filter(None, refusals)
                else:
                    document.replace(place, REFERENCE.sub(self._value, text))

    def _value(self, reference: re.Match[str]) -> str:
        return reference[0][1:] if reference[1] else self.values[reference[2]].strip()

    def _refusal(self, document: Document, place: Place, name: str, target: str) -> Mistake | None:
        if not self.values.get(name, "").strip():
            return document.mistake(place, f"{name} is not set. Set it in the environment.")
        if name in self.allowed:
            return None
        use = f"This would send your {name} to {target or 'the agent'}."
        if target == f"${{{name}}}":
            use = f"This would take an address from your {name}."
        if (name, target) not in self._answers:
            self._answers[name, target] = self.ask(str(document.mistake(place, use)))
        if self._answers[name, target]:
            return None
        return document.mistake(place, f"{use} To allow that, add --env {name}.")


def _texts(place: Place, value: Any, target: str) -> Iterator[tuple[Place, str, str]]:
    """Each with the host, function or model that would get it."""
    if isinstance(value, str):
        yield place, value, target
    elif isinstance(value, dict):
        # Only these blocks have an address. A `url` in a header or a body leads nowhere.
        if place == ("runner",) or place[:-1] in (("channels",), ("runner", "mcp_servers")):
            target = _target_of(value)
        for key, inner in value.items():
            yield from _texts((*place, key), inner, target)
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _texts((*place, index), inner, target)


def _target_of(block: dict[str, Any]) -> str:
    if address := block.get("url") or block.get("base_url"):
        return "".join(_ORIGIN.findall(str(address))[:1])
    return str(block.get("arn") or block.get("model") or "")
