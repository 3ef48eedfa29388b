"""The keys of an `agent.md`, and the shorter ways to write some of them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, field_validator, model_validator

from shared.rules.cadence import Cadence
from shared.rules.channels import Service
from shared.rules.manifest import TIMING_FIELDS
from shared.rules.model import Description, Model, Name
from shared.rules.options import (
    MOST_ROUTINES_AN_AGENT,
    AgentOptions,
    Instruction,
    RoutineOptions,
    RunOptions,
)
from shared.rules.permissions import ToolNames
from shared.rules.runners import Runner, Url
from shared.rules.zones import ZoneName

NOT_IN_A_FILE = {
    "name": "An automation is named by its key. For a longer title, use description.",
    "instruction": "Call it message.",
    "deliver_to": "Name the channels in delivery.",
    "archived": "An agent is archived by hand. Remove this.",
    "default_channel": "Name it first in channels.",
    "paused": "A file pauses nothing. Apply with --paused, or pause the routine by hand.",
    "enabled": "A file pauses nothing. Apply with --paused, or pause the routine by hand.",
    "event": "Write trigger, connection and filter beside message.",
}
SCHEDULE_KEYS = TIMING_FIELDS - {"event"}
A_SUBAGENTS_KEYS = {
    *RunOptions.model_fields,
    *("name", "description", "timezone", "automations", "capabilities", "channels"),
    "system_prompt",
}


def _in_words(given: object) -> object:
    return given if given is None or isinstance(given, dict) else {"when": str(given)}


def _by_name(given: object) -> object:
    """A name, a list of names, or a mapping in which `default` may name one."""
    if isinstance(given, dict) and isinstance(default := given.get("default"), str):
        return {default: None} | {name: each for name, each in given.items() if name != "default"}
    if isinstance(given, list) and all(isinstance(each, str | int) for each in given):
        return dict.fromkeys(map(str, given))
    return {given: None} if isinstance(given, str) else given


class AutomationEntry(RoutineOptions):
    schedule: Annotated[Cadence | None, BeforeValidator(_in_words)] = None
    timezone: ZoneName | None = None
    trigger: Name | None = None
    connection: Name | None = None
    filter: dict[str, JsonValue] | None = None
    message: Instruction | None = None
    description: Description | None = None

    @model_validator(mode="before")
    @classmethod
    def _channels_in_delivery(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("delivery", "auto") in ("auto", "silent"):
            return given
        to = given["delivery"]
        if isinstance(to, str) and to.strip().lower() in ("auto", "silent"):
            return given | {"delivery": to.strip().lower()}
        return given | {"delivery": "auto", "deliver_to": to if isinstance(to, list) else [to]}

    @model_validator(mode="after")
    def _check_trigger(self) -> Self:
        if self.schedule and self.trigger:
            raise ValueError("This has a schedule and a trigger. Make it two automations")
        if not self.schedule and not self.trigger:
            raise ValueError("Add a schedule, such as daily at 08:00, or a trigger")
        if self.schedule and (self.connection or self.filter):
            raise ValueError("Only a trigger has a connection or a filter. Remove them")
        return self


class ChannelEntry(Model):
    kind: Service
    url: Url


class AgentFile(AgentOptions):
    name: Name | None = None
    description: str | None = None
    """For whoever reads the file."""
    runner: dict[str, Any] | None = None
    """As written. It is checked apart, since its values may come from the environment."""
    automations: Annotated[
        dict[Name, AutomationEntry], Field(max_length=MOST_ROUTINES_AN_AGENT)
    ] = Field(default={})
    capabilities: ToolNames | None = None
    channels: Annotated[dict[Name, ChannelEntry | None], BeforeValidator(_by_name)] = Field(
        default={}
    )

    @field_validator("mutability", mode="before")
    @classmethod
    def _of_automations(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        # No agent can change its skills or its connections, which is within any such limit.
        if unknown := given.keys() - {"automations", "skills", "connections"}:
            raise ValueError(f"There is no key {min(unknown)}. Did you mean automations?")
        return given.get("automations") or "autonomous"


class RunnerBlock(Model):
    runner: Runner


Shape = Literal["agent", "automation", "schedule"]
KEYS: dict[Shape, frozenset[str]] = {
    "agent": frozenset(AgentFile.model_fields) - {"archived", "default_channel"},
    "automation": frozenset(AutomationEntry.model_fields) - {"name", "deliver_to"},
    "schedule": SCHEDULE_KEYS,
}
