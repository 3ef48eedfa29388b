"""An agent's or a subagent's file, with what it inherits."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from infra.agent_files.checking import checked
from infra.agent_files.documents import Document, read_document
from infra.agent_files.environment import Environment
from infra.agent_files.finding import folder_name
from infra.agent_files.mistakes import Mistakes, mistake
from infra.agent_files.shapes import A_SUBAGENTS_KEYS, AgentFile
from shared.rules.errors import Invalid
from shared.rules.options import AgentOptions, RunOptions
from shared.rules.subagents import qualified

_RUNS_AS_PARENT = "A subagent runs as its parent. Move this there, or give the subagent a runner."


@dataclass(frozen=True)
class Surface:
    document: Document
    file: AgentFile
    agent: str
    subagent: str | None
    """Its qualified name within the agent."""
    timezone: str | None
    prompt: str | None
    parent: "Surface | None"
    depth: int

    def as_agent(self) -> "Surface":
        """A subagent with a runner of its own is an agent, under its qualified name."""
        return replace(self, agent=f"{self.agent}/{self.subagent}", subagent=None, parent=None)

    @property
    def channels(self) -> list[str]:
        return list(self.file.channels) or (self.parent.channels if self.parent else [])

    @property
    def defaults(self) -> dict[str, Any]:
        """For the automations that it carries out. An agent's own options reach them anyway."""
        own = {"capabilities": self.file.capabilities}
        if self.parent:
            own |= self.file.fields_of(RunOptions)
            own["deliver_to"] = tuple(self.file.channels)[:1] or None
        inherited = self.parent.defaults if self.parent else {}
        return inherited | {name: value for name, value in own.items() if value is not None}


def read_surface(
    path: Path, environment: Environment | None, parent: Surface | None = None
) -> Surface:
    document = read_document(path)
    file = checked(document, environment)
    if parent and not file.runner and (others := document.settings.keys() - A_SUBAGENTS_KEYS):
        raise Mistakes(document.mistake([key], f"{key}: {_RUNS_AS_PARENT}") for key in others)
    name = file.name or folder_name(path)
    return Surface(
        document,
        file,
        agent=parent.agent if parent else name,
        subagent=qualified(parent.subagent, name) if parent else None,
        timezone=file.timezone or (parent.timezone if parent else None),
        prompt=_prompt(document, file),
        parent=parent,
        depth=parent.depth + 1 if parent else 0,
    )


def _prompt(document: Document, file: AgentFile) -> str | None:
    if not document.body:
        return file.system_prompt
    if file.system_prompt:
        detail = "system_prompt: The body of the file is the system prompt. Keep only one."
        raise Mistakes([document.mistake(["system_prompt"], detail)])
    try:
        return AgentOptions.parse({"system_prompt": document.body}).system_prompt
    except Invalid as refusal:
        raise mistake(document.file, document.body_line, refusal.detail) from None
