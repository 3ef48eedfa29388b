"""What a set of agent files says, in the form that is applied."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from shared.rules.cadence import Cadence
from shared.rules.channels import Service
from shared.rules.model import Description, Model, Name, trimmed
from shared.rules.options import (
    MOST_ROUTINES_A_GUILD,
    MOST_ROUTINES_AN_AGENT,
    AgentOptions,
    Instruction,
    RoutineOptions,
)
from shared.rules.runners import Runner, Url

MOST_TEXTS_AN_AGENT = 200
MOST_SPOTS = 16
PAUSES = frozenset({"paused_until", "skip_through"})
"""The parts of a cadence that are people's pauses, which no file sets or undoes."""
TIMING_FIELDS = frozenset(Cadence.model_fields) - PAUSES - {"anchor"}

Sort = Literal["subagent", "skill", "playbook"]
Text = Annotated[str, trimmed(64_000)]
Spot = Annotated[str, trimmed(64)]
"""A fingerprint of where a file or a folder is."""


class Automation(Cadence, RoutineOptions):
    name: Name
    description: Description
    instruction: Instruction

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        for name in Cadence.model_fields.keys() - TIMING_FIELDS:
            if getattr(self, name) is not None:
                raise ValueError(f"A manifest does not set {name}. Remove it")
        return self


class DeclaredText(Model):
    sort: Sort
    name: Name
    text: Text


class DeclaredChannel(Model):
    name: Name
    kind: Service
    url: Url


class DeclaredAgent(AgentOptions):
    """Only the settings that are given are applied."""

    name: Name
    runner: Runner | None = None
    automations: Annotated[tuple[Automation, ...], Field(max_length=MOST_ROUTINES_AN_AGENT)] = ()
    texts: Annotated[tuple[DeclaredText, ...], Field(max_length=MOST_TEXTS_AN_AGENT)] = ()
    whereabouts: Annotated[tuple[Spot, ...], Field(max_length=MOST_SPOTS)] = ()
    """Its file, and then each folder above it."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        _require_distinct("automations", (each.name for each in self.automations))
        _require_distinct("texts", (f"{each.sort} {each.name}" for each in self.texts))
        return self


class Manifest(Model):
    agents: Annotated[tuple[DeclaredAgent, ...], Field(max_length=MOST_ROUTINES_A_GUILD)] = ()
    channels: Annotated[tuple[DeclaredChannel, ...], Field(max_length=100)] = ()
    under: Spot | None = None
    """The file or the folder that was read."""

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        _require_distinct("agents", (each.name for each in self.agents))
        _require_distinct("channels", (each.name for each in self.channels))
        if sum(len(agent.automations) for agent in self.agents) > MOST_ROUTINES_A_GUILD:
            raise ValueError(f"A guild takes {MOST_ROUTINES_A_GUILD} routines. Apply fewer")
        return self


def name_key(name: str) -> str:
    """The same for names that differ only in letter case, or in how their accents are encoded."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def _require_distinct(noun: str, names: Iterable[str]) -> None:
    for name, count in Counter(map(name_key, names)).items():
        if count > 1:
            raise ValueError(f'Two {noun} are called "{name}". Rename one')
