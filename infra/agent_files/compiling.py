"""Agent files, with their subagents and texts, as one manifest."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from infra.agent_files.automations import automation_from
from infra.agent_files.documents import Document, read_body
from infra.agent_files.environment import Environment
from infra.agent_files.finding import agent_files, require_inside, subagent_files, text_files
from infra.agent_files.mistakes import Mistake, Mistakes, mistake
from infra.agent_files.surfaces import Surface, read_surface
from infra.agent_files.whereabouts import Whereabouts
from infra.agent_files.yaml_values import Place
from shared.rules.errors import Invalid
from shared.rules.manifest import (
    TIMING_FIELDS,
    DeclaredAgent,
    DeclaredText,
    Manifest,
    Sort,
    name_key,
)
from shared.rules.options import AgentOptions
from shared.rules.subagents import qualified

Json = dict[str, Any]
Named = tuple[str, str | None, str]
"""A kind of thing, its agent if it has one, and its name."""

_MOST_NESTED = 5
_FILE_KEYS = {"instruction": "message", "deliver_to": "delivery", "default_channel": "channels"}


@dataclass
class Compiled:
    manifest: Json = field(default_factory=lambda: {"agents": [], "channels": []})
    origins: dict[Named, tuple[Document, Place]] = field(default_factory=dict)

    def has(self, remark: Json) -> bool:
        """False for an agent that has left the files."""
        return remark["kind"] != "agent" or _named("agent", None, remark["name"]) in self.origins

    def locate(self, remark: Json, detail: str) -> Mistake:
        """Where in the files the thing is that the server speaks of."""
        agent, name = remark.get("agent"), remark["name"]
        document, place = (
            self.origins.get(_named(remark["kind"], agent, name))
            or (self.origins[_named("agent", None, agent or name)])
        )
        steps = (remark.get("field") or "").split(".")
        under = "schedule" if steps[0] in TIMING_FIELDS else _FILE_KEYS.get(steps[0], "")
        return document.mistake((*place, under, *steps), detail)


def compile_files(path: Path, environment: Environment | None, now: datetime) -> Compiled:
    """Raises `Mistakes` with all that can be found without a server."""
    files = agent_files(path)
    compiler = _Compiler(path, environment, now)
    for file in files:
        with compiler.noting():
            compiler.add_agent(read_surface(file, environment))
    if compiler.mistakes:
        raise Mistakes(compiler.mistakes)
    agents = compiler.compiled.manifest["agents"]
    Manifest.parse({"agents": [agent | {"runner": None} for agent in agents]})
    return compiler.compiled


class _Compiler:
    def __init__(self, path: Path, environment: Environment | None, now: datetime) -> None:
        self._path, self._environment, self._now = path, environment, now
        self._whereabouts = Whereabouts(path)
        self.compiled = Compiled()
        self.compiled.manifest["under"] = self._whereabouts.of_path
        self.mistakes: list[Mistake] = []

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except Mistakes as found:
            self.mistakes += found.mistakes

    def add_agent(self, root: Surface) -> None:
        self._claim(("agent", None, root.agent), root.document, ("name",), place=())
        agent: Json = _settings_of(root) | {"automations": [], "texts": []}
        agent["whereabouts"] = self._whereabouts.of(root.document.file)
        self.compiled.manifest["agents"].append(agent)
        surfaces = {name_key(each.subagent or ""): each for each in self._surfaces(root, agent)}
        for surface in surfaces.values():
            self._add_channels(surface)
            for sort, name, file in text_files(surface.document.file):
                with self.noting():
                    require_inside(self._path, file)
                    _add_text(agent, sort, qualified(surface.subagent, name), file, read_body(file))
            for key in surface.file.automations:
                with self.noting():
                    automation = automation_from(surface, key, surfaces, self._now)
                    named = "automation", root.agent, automation["name"]
                    self._claim(named, surface.document, ("automations", key))
                    agent["automations"].append(automation)
        try:
            DeclaredAgent.parse(agent | {"runner": None})
        except Invalid as refusal:
            raise Mistakes([root.document.mistake(["automations"], refusal.detail)]) from None

    def _surfaces(self, surface: Surface, agent: Json) -> Iterator[Surface]:
        """The agent's own file, and those of the subagents that run as it."""
        yield surface
        for file in subagent_files(surface.document.file):
            with self.noting():
                if surface.depth == _MOST_NESTED:
                    raise mistake(file, 1, f"Subagents nest {_MOST_NESTED} deep. Move this one up.")
                child = read_surface(file, self._environment, surface)
                name = child.subagent or ""
                self._claim(("subagent", child.agent, name), child.document, ("name",))
                if child.prompt:
                    _add_text(agent, "subagent", name, file, child.prompt)
                if child.file.runner:
                    self.add_agent(child.as_agent())
                else:
                    yield from self._surfaces(child, agent)

    def _add_channels(self, surface: Surface) -> None:
        channels = self.compiled.manifest["channels"]
        for name, entry in surface.file.channels.items():
            channel = entry and {"name": name, **entry.model_dump()}
            if channel and channel not in channels:
                self._claim(("channel", None, name), surface.document, ("channels", name))
                channels.append(channel)

    def _claim(
        self, named: Named, document: Document, at: Place, place: Place | None = None
    ) -> None:
        if taken := self.compiled.origins.get(_named(*named)):
            other = taken[0].mistake(taken[1], "")
            detail = f'The {named[0]} "{named[2]}" is at {other.file}:{other.line} too. Rename one.'
            raise Mistakes([document.mistake(at, detail)])
        self.compiled.origins[_named(*named)] = document, at if place is None else place


def _named(kind: str, agent: str | None, name: str) -> Named:
    return kind, agent and name_key(agent), name_key(name)


def _settings_of(root: Surface) -> Json:
    file = root.file
    given = file.model_dump(mode="json", include=set(AgentOptions.model_fields), exclude_unset=True)
    more = {
        "timezone": root.timezone,
        "system_prompt": root.prompt,
        "default_channel": next(iter(file.channels), None),
        "runner": file.runner,
    }
    return {"name": root.agent} | given | {key: value for key, value in more.items() if value}


def _add_text(agent: Json, sort: Sort, name: str, file: Path, body: str) -> None:
    try:
        text = DeclaredText.parse({"sort": sort, "name": name, "text": body})
    except Invalid as refusal:
        raise mistake(file, 1, refusal.detail) from None
    if any(
        (each["sort"], name_key(each["name"])) == (sort, name_key(name)) for each in agent["texts"]
    ):
        raise mistake(file, 1, f'There is another {sort} called "{name}". Remove one.')
    agent["texts"].append(text.model_dump())
