"""What a caller may set on a guild, an agent and a routine, beside its timing."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, JsonValue, StrictBool

from shared.rules.model import Count, Dollars, Id, Model, Name, json_within, trimmed
from shared.rules.permissions import AgentTools, Permissions, ToolNames
from shared.rules.zones import ZoneName

DEFAULT_TIME_LIMIT = 1800
MOST_ROUTINES_AN_AGENT = 50
MOST_ROUTINES_A_GUILD = 500

Role = Literal["admin", "operator", "viewer", "agent"]
TimeLimit = Annotated[int, Field(strict=True, ge=60, le=14_400)]
Instruction = Annotated[str, trimmed(8000)]


class Budget(Model):
    """The most in one day of the guild's zone. Null is no limit."""

    runs: Count | None = None
    usd: Dollars | None = None


class GuildOptions(Model):
    timezone: ZoneName | None = None
    routines_enabled: StrictBool = True
    instruction_limit: Annotated[int, Field(strict=True, ge=1, le=8000)] = 2000
    budget: Budget | None = None
    notification_channel: Name | None = None
    withdrawn_tools: ToolNames = ()
    withdrawn_permissions: Annotated[
        tuple[Literal["full", "custom"], ...], Field(max_length=2)
    ] = ()
    allowed_targets: Annotated[tuple[Annotated[str, trimmed(2048)], ...], Field(max_length=50)] = ()


class RunOptions(Model):
    """Set on a routine or on its agent. Null inherits."""

    model: Name | None = None
    time_limit: TimeLimit | None = None
    announce: StrictBool | None = None
    show_on_board: StrictBool | None = None


class AgentOptions(RunOptions):
    timezone: ZoneName | None = None
    archived: StrictBool = False
    system_prompt: Annotated[str, trimmed(32_000)] | None = None
    memory_enabled: StrictBool | None = None
    """Null is off until the Memory is first written."""
    tools: AgentTools = ()
    budget: Budget | None = None
    default_channel: Name | None = None
    mutability: Literal["autonomous", "approval", "disabled"] = "autonomous"
    toolset: Literal["full", "compact"] = "full"
    coach: StrictBool = False


class RoutineOptions(RunOptions):
    name: Name | None = None
    reply_to: Annotated[JsonValue, AfterValidator(json_within(2048))] = None
    auto_pause_after: Annotated[int, Field(strict=True, ge=0, le=1000)] = 5
    budget: Budget | None = None
    quiet_backoff: StrictBool = False
    expect_success_within: Annotated[int, Field(strict=True, ge=60, le=400 * 86_400)] | None = None
    deliver_to: Annotated[tuple[Name, ...], Field(max_length=10)] = ()
    delivery: Literal["auto", "silent"] = "auto"
    post: Literal["same", "new"] | None = None
    chat_id: Id | None = None
    chat_name: Name | None = None
    permissions: Permissions = "default"
    lifecycle: Name | None = None
    skill: Name | None = None
    playbook: Name | None = None
    subagent: Name | None = None
    idempotency: Name | None = None
    capabilities: ToolNames | None = None
