"""A routine: what it was told, where it stands, and what it was before."""

from datetime import date, datetime
from typing import ClassVar, Literal, NamedTuple, Self

from shared.rules.cadence import Cadence
from shared.rules.defects import Defect
from shared.rules.model import Model, Name, digest
from shared.rules.options import RoutineOptions
from shared.rules.planning import Position
from shared.rules.runners import Url
from shared.rules.runs import Reason, Status
from shared.store.record import Record
from shared.store.records.agents import Spend

PauseCause = Literal[
    "person", "failures", "breaker", "recipe", "import", "removed", "copy", "ended"
]
"""The last is for good: a job that its owner has ended."""


class Owner(Model):
    """What a job belongs to in its host system."""

    name: Name
    url: Url | None = None


class Definition(Record, RoutineOptions):
    """Stored once, under its hash. A run that names one has its snapshot."""

    kind: ClassVar = "definition"
    immutable: ClassVar = True

    description: str
    instruction: str
    cadence: Cadence
    source: str = "routine"
    owner: Owner | None = None
    pause_warning: str | None = None
    made_by: str | None = None
    """The person it runs for."""
    made_through: str | None = None
    """The agent whose tool call made it."""
    on_behalf_of: str | None = None
    """Who asked for it, as that agent's host names them."""
    allowed_tools: tuple[str, ...] = ()
    approval_tools: tuple[str, ...] = ()
    resolved_after: int = 0
    """How many withdrawals its guild had made when those were resolved."""

    @property
    def title(self) -> str:
        return self.name or self.description

    @property
    def instruction_hash(self) -> str:
        return digest(self.instruction)

    def hashed(self) -> Self:
        content = self.model_dump_json(exclude={"id"}, exclude_defaults=True)
        return self.but(id=digest(content)[:20])


class Routine(Record):
    """The part that changes on every run. It must stay under 1 KB, which is one write unit."""

    kind: ClassVar = "routine"

    agent_id: str
    definition_id: str
    created_at: datetime
    updated_at: datetime | None = None
    """When it was last changed, which is when its present era began."""
    edition: int = 0
    """Counts changes, but not firings."""
    plan: Position = Position()
    paused: PauseCause | None = None
    resumed_at: datetime | None = None
    held: bool = False
    """Came due while its guild or agent was stopped, and left the due index."""
    waiter_id: str | None = None
    found_late: bool = False
    """It was late already when it began to wait, so an outage is the cause and not its agent."""
    ended: bool = False
    defect: Defect | None = None
    """Why it can never run. This is kept, but not shown, while it is paused."""
    lack: str | None = None
    """What it needs that has gone, and what to do."""

    active_run_id: str | None = None
    approval_run_id: str | None = None
    queued: int = 0
    wakes: int = 0
    last_run_at: datetime | None = None
    last_run_id: str | None = None
    last_success_at: datetime | None = None
    priced: int = 0
    """How many of its runs reported a cost."""
    mean_cost_usd: float = 0
    """Of those, weighted to the latest."""
    last_status: Status | None = None
    last_reason: Reason | None = None
    recent: str = ""
    """One letter for each of its latest outcomes, oldest first: see `OUTCOME_LETTERS`."""
    failures: int = 0
    quiet_runs: int = 0
    announced: Spend | None = None
    """How many of its runs have been announced today."""
    spend: Spend | None = None

    @property
    def changed_at(self) -> datetime:
        return self.updated_at or self.created_at

    @property
    def due_at(self) -> datetime | None:
        return None if self.paused or self.held or self.waiter_id else self.plan.next_run_at


OUTCOME_LETTERS = {
    Status.SUCCEEDED: "s",
    Status.FAILED: "f",
    Status.SKIPPED: "k",
    Status.CANCELLED: "c",
}


class Entry(NamedTuple):
    """A routine with its present definition."""

    routine: Routine
    definition: Definition


class Era(Record):
    """A stretch of time that has ended. Ids sort by its end.

    With a `schedule_id` it is how that routine stood; without, the guild's routines were off.
    """

    kind: ClassVar = "era"

    since: datetime
    until: datetime
    schedule_id: str | None = None
    agent_id: str | None = None
    definition_id: str | None = None
    paused: PauseCause | None = None
    plan: Position | None = None
    """How far the routine had come by the end."""

    @staticmethod
    def id_from(until: datetime) -> str:
        return f"{until:%Y%m%d%H%M%S%f}"


class DayCount(Record):
    """One routine's finished runs on one agent, on one day of the guild's zone."""

    kind: ClassVar = "day"

    day: date
    agent_id: str
    schedule_id: str | None = None
    succeeded: int = 0
    failed: int = 0
    not_run: int = 0
    slots_succeeded: int = 0
    """This and the next two leave out the runs that no slot asked for."""
    slots_failed: int = 0
    slots_not_run: int = 0
    priced: int = 0
    """How many of the runs reported a cost."""
    cost_usd: float = 0
    metered: int = 0
    """How many of the runs reported their tokens."""
    input_tokens: int = 0
    output_tokens: int = 0
    late_ms: int = 0
    """Summed over the slots that ran."""
    worst_late_ms: int = 0
    events_succeeded: int = 0
    """This and the next two count the runs that an event asked for."""
    events_failed: int = 0
    events_not_run: int = 0
    unforeseen: tuple[str, ...] = ()
    """The ends of the ids of its first runs that no timing names: a window's, or an event's."""

    @staticmethod
    def id_for(day: date, schedule_id: str | None, agent_id: str) -> str:
        return f"{day}#{schedule_id or ''}#{agent_id}"
