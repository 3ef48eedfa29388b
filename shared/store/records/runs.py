"""A run, and the larger things that belong to one."""

from datetime import date, datetime
from enum import IntEnum
from typing import ClassVar

from pydantic import JsonValue

from shared.rules.model import Model
from shared.rules.options import DEFAULT_TIME_LIMIT
from shared.rules.runs import Reason, Status, Trigger, Usage
from shared.store.record import Record
from shared.store.table import Item, Key


class RunList(IntEnum):
    GUILD = 0
    AGENT = 1
    ROUTINE = 2


class RunPart(Record):
    """Lives in its run's own partition, under the run's id, and goes when the run does."""

    @classmethod
    def key_of(cls, guild_id: str, record_id: str) -> Key:
        return Key(f"run#{record_id}", cls.kind)


class Attempt(Model):
    """A try that did not end the run."""

    ended_at: datetime
    reason: Reason
    detail: str
    our_fault: bool = False


class Run(RunPart):
    """An ordinary one stays under 1 KB, which is one write unit."""

    kind: ClassVar = "run"
    implied: ClassVar = {"id", "guild_id", "agent_id", "schedule_id", "expires_at"}

    agent_id: str
    schedule_id: str | None = None
    definition_id: str | None = None
    trigger: Trigger = Trigger.SCHEDULE
    status: Status
    reason: Reason | None = None
    detail: str | None = None
    scheduled_for: datetime
    day: date
    """Of `scheduled_for`, in the guild's zone."""
    missed: int = 0
    merged_until: datetime | None = None
    """The last slot that it stands for, if there are several."""
    next_slot: datetime | None = None
    """Set when quiet back-off passed over the slots between this run and that one."""
    started_at: datetime | None = None
    finished_at: datetime | None = None

    time_limit: int = DEFAULT_TIME_LIMIT
    model: str | None = None
    announce: bool = False
    show_on_board: bool = True
    previous_run_at: datetime | None = None
    previous_success_at: datetime | None = None
    has_input: bool = False
    chat_id: str | None = None
    person_id: str | None = None

    attempt: int = 0
    attempts: tuple[Attempt, ...] = ()
    under_way: bool = False
    """It stopped partway and goes on from there, which is no new attempt."""
    deadline: datetime | None = None
    lease: str | None = None
    """Names the invocation that is calling the agent."""
    due: datetime | None = None
    """When its lease lapses, its retry starts or its wait ends."""
    deferred: bool = False
    """It does not start before `due`."""
    halted: bool = False
    """The breaker found it running. This attempt finishes, and no other begins."""
    waiter_id: str | None = None

    output: str | None = None
    long_output: bool = False
    """The output is in a `RunOutput`."""
    usage: Usage | None = None
    cost_usd: float | None = None
    deliveries: int = 0
    """How many channels its output was sent to."""
    sample: bool = False
    """It was made up, for the sample guild's history."""

    @property
    def late_ms(self) -> int | None:
        """How long after its slot it started."""
        if not self.trigger.has_slot or not self.started_at:
            return None
        return round((self.started_at - self.scheduled_for).total_seconds() * 1000)

    @property
    def due_at(self) -> datetime | None:
        return self.due

    @property
    def punctual(self) -> bool:
        return self.deferred

    @property
    def lists(self) -> tuple[str | None, ...]:
        return self.guild_id, self.agent_id, self.schedule_id

    @classmethod
    def implied_by(cls, item: Item) -> dict[str, object]:
        return {
            "id": item.key.pk.removeprefix("run#"),
            **dict(zip(("guild_id", "agent_id", "schedule_id"), item.lists, strict=True)),
            "expires_at": item.expires and item.expires - 1,
        }


class RunInput(RunPart):
    """What the agent is told, beyond the routine's definition."""

    kind: ClassVar = "input"

    message: str | None = None
    """Stands in place of the wake-up message."""
    event: JsonValue = None
    context: JsonValue = None
    parent_run_id: str | None = None
    """The run that this one resumes or follows."""
    depth: int = 0


class RunOutput(RunPart):
    kind: ClassVar = "output"

    text: str
    truncated: bool = False
