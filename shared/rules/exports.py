"""What an export holds, which is also all that an import takes."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import AwareDatetime, Field, JsonValue, StrictBool

from shared.rules.cadence import Cadence
from shared.rules.channels import Service
from shared.rules.hooks import State
from shared.rules.ids import guild_of, with_guild, without_guild
from shared.rules.manifest import DeclaredText
from shared.rules.model import Count, Description, Model, Name
from shared.rules.options import AgentOptions, GuildOptions, RoutineOptions
from shared.rules.permissions import ToolNames
from shared.rules.runners import Runner, Url

Section = Literal[
    "settings", "channels", "connections", "lifecycles", "agents", "texts", "chats", "routines"
]
SECTIONS: tuple[Section, ...] = get_args(Section)
"""Each may name what is in those before it."""

AgentId = Annotated[str, Field(pattern=r"^agt_[0-9a-v]{20}$")]


class SavedSettings(GuildOptions):
    name: Name


class SavedChannel(Model):
    name: Name
    kind: Service
    host: Url | None = None


class SavedConnection(Model):
    name: Name
    kind: Literal["standard", "github"] = "standard"


class SavedLifecycle(Model):
    name: Name
    prepare_url: Url | None = None
    finalize_url: Url | None = None


class SavedAgent(AgentOptions):
    id: AgentId
    name: Name
    runner: Runner
    memory: str | None = None


class SavedText(DeclaredText):
    agent_id: AgentId


class SavedChat(Model):
    """A chat that a routine posts in, without its messages."""

    id: Annotated[str, Field(pattern=r"^cht_[0-9a-v]{30}$")]
    name: Name
    group: StrictBool = False
    agent_ids: Annotated[tuple[AgentId, ...], Field(max_length=10)] = ()


class Cursors(Model):
    """How far a routine has come, so that its first run after a move repeats and misses nothing."""

    last_run_at: AwareDatetime | None = None
    last_success_at: AwareDatetime | None = None
    runs: Count = 0
    """Those that count towards `max_runs`."""
    hook_state: State = None


class SavedRoutine(Cadence, RoutineOptions):
    id: Annotated[str, Field(pattern=r"^sch_[0-9a-v]{20}$")]
    agent_id: AgentId | None = None
    source: Name = "routine"
    description: Description
    instruction: str = ""
    job: dict[str, JsonValue] | None = None
    """A job's `owner`, `runner` and `pause_warning`."""
    automation: Name | None = None
    """Its name in an agent.md, if apply made it."""
    on_behalf_of: Name | None = None
    made_through: AgentId | None = None
    allowed_tools: ToolNames | None = None
    """Its frozen permissions. An import grants no more than these."""
    approval_tools: ToolNames = ()
    paused: StrictBool = False
    """Whether it was paused before it moved."""
    ended: StrictBool = False
    expires_at: AwareDatetime | None = None
    cursors: Cursors = Cursors()


SHAPES: dict[Section, type[Model]] = {
    "settings": SavedSettings,
    "channels": SavedChannel,
    "connections": SavedConnection,
    "lifecycles": SavedLifecycle,
    "agents": SavedAgent,
    "texts": SavedText,
    "chats": SavedChat,
    "routines": SavedRoutine,
}


def rehomed(value: Any, source: str, guild_id: str, matched: Mapping[str, str]) -> Any:
    """JSON with each id of the guild `source` moved to another guild, wherever it stands.

    An id keeps its ending unless it is `matched` to another, so moving twice gives the same ids.
    """
    if isinstance(value, dict):
        return {key: rehomed(inner, source, guild_id, matched) for key, inner in value.items()}
    if isinstance(value, list):
        return [rehomed(inner, source, guild_id, matched) for inner in value]
    if isinstance(value, str) and guild_of(value) == source:
        return matched.get(value) or with_guild(value[:3], guild_id, without_guild(value))
    return value
