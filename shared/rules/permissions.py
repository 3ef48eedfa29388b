"""Which tools a routine may use: resolved when it is saved, and from then on only narrowed."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, StrictBool, ValidationError, WrapValidator, model_validator

from shared.rules.errors import Invalid
from shared.rules.model import Model, Name, digest

MOST_TOOLS = 200
ToolNames = Annotated[tuple[Name, ...], Field(max_length=MOST_TOOLS)]
Mode = Literal["default", "full", "custom"]


class AgentTool(Model):
    """A name alone stands for a tool that is not read-only."""

    name: Name
    read_only: StrictBool = False

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given


class Custom(Model):
    allow: ToolNames = ()
    ask: ToolNames = ()
    """Allowed, with approval for each call."""


def _one_refusal(given: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(given)
    except ValidationError:
        raise ValueError(
            'Give "default", "full", a list of up to 200 tools, or {"allow": […], "ask": […]}'
        ) from None


AgentTools = Annotated[tuple[AgentTool, ...], Field(max_length=MOST_TOOLS)]
Permissions = Annotated[
    Literal["default", "full"] | ToolNames | Custom, WrapValidator(_one_refusal)
]


class Grant(NamedTuple):
    allowed: tuple[str, ...]
    approval: tuple[str, ...]
    """Those of `allowed` that need approval."""

    def without(self, names: Collection[str]) -> "Grant":
        return Grant(*(tuple(name for name in part if name not in names) for part in self))


class Withdrawals(Model):
    """All that a guild has ever withdrawn, each with the number of its latest withdrawal.

    A routine records `count` when its permissions are resolved, so giving a tool back to the guild
    does not give it back to the routine.
    """

    count: int = 0
    tools: dict[str, int] = Field(default={})
    modes: dict[str, int] = Field(default={})

    def adding(self, tools: Collection[str], modes: Collection[str]) -> "Withdrawals":
        count = self.count + 1
        return Withdrawals(
            count=count,
            tools=self.tools | dict.fromkeys(tools, count),
            modes=self.modes | dict.fromkeys(modes, count),
        )


def tool_name(server: str, name: str) -> str:
    """What an MCP server's tool is called here, in a form that every provider accepts."""
    whole = f"{server}__{name}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
    return whole if plain == whole and len(whole) <= 64 else f"{plain[:57]}_{digest(whole)[:6]}"


def server_of(name: str) -> str | None:
    server, marked, _ = name.partition("__")
    return server if marked else None


def since(withdrawn: Mapping[str, int], count: int) -> set[str]:
    return {name for name, number in withdrawn.items() if number > count}


def mode_of(permissions: Permissions) -> Mode:
    return permissions if isinstance(permissions, str) else "custom"


def resolve(permissions: Permissions, tools: Sequence[AgentTool]) -> Grant:
    if isinstance(permissions, str):
        asking = (tool.name for tool in tools if permissions == "default" and not tool.read_only)
        return Grant(_listed([tool.name for tool in tools]), _listed(list(asking)))
    custom = permissions if isinstance(permissions, Custom) else Custom(allow=permissions)
    return Grant(_listed(custom.allow + custom.ask), _listed(custom.ask))


def check_named(grant: Grant, known: Sequence[str] | None, withdrawn: Collection[str]) -> None:
    """Refuse a custom list that cannot be kept. `known` is None if the agent may have any tool."""
    for name in grant.allowed:
        if name in withdrawn:
            cure = "Leave it out, or take it off the guild's withdrawn_tools."
            raise Invalid(
                f"permissions: The guild has withdrawn {name}. {cure}", field="permissions"
            )
        if known is not None and name not in known:
            cure = f"Choose from {', '.join(known)[:1000]}." if known else "Give it tools first."
            raise Invalid(f"permissions: The agent has no tool {name}. {cure}", field="permissions")


def _listed(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names)))
