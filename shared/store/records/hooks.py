"""A registered pair of hooks, and what they have done for a routine and a run."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import JsonValue

from shared.rules.ids import derived_id
from shared.store.record import Record
from shared.store.records.chores import Chore
from shared.store.records.runs import RunPart
from shared.store.table import Key

Progress = Literal["pending", "done", "failed"]


class Lifecycle(Record):
    kind: ClassVar = "lifecycle"

    name: str
    prepare_url: str | None = None
    finalize_url: str | None = None
    sealed_secret: str
    created_at: datetime
    updated_at: datetime

    @staticmethod
    def id_for(guild_id: str, name: str) -> str:
        return derived_id("lcy", guild_id, name.casefold())

    @staticmethod
    def missing(name: str) -> str:
        return f'There is no lifecycle called "{name}". Register it, or edit the routine.'

    @classmethod
    def key_named(cls, guild_id: str, name: str) -> Key:
        return cls.key_of(guild_id, cls.id_for(guild_id, name))


class HookState(Record):
    """What the hooks keep for the routine with this id."""

    kind: ClassVar = "hook_state"

    value: JsonValue = None
    as_of: datetime
    """The start of the run that it comes from."""


class HookSteps(RunPart):
    kind: ClassVar = "hooks"

    prepared: bool = False
    has_state: bool = False
    state: JsonValue = None
    """What `prepare` asked to keep. It becomes the routine's only if the run succeeds."""
    finalize: Progress | None = None
    finalize_attempts: int = 0
    finalize_detail: str | None = None


class Finalize(Chore):
    """A `finalize` hook that has yet to get a run's outcome. Ids sort by routine."""

    kind: ClassVar = "finalize"

    run_id: str
    failures: int = 0

    @staticmethod
    def id_for(schedule_id: str, run_id: str) -> str:
        return f"{schedule_id}#{run_id}"
