"""An agent, its busy lock and those who wait for it."""

from datetime import date, datetime
from typing import ClassVar

from shared.rules.model import Model
from shared.rules.options import AgentOptions
from shared.rules.runners import Runner
from shared.store.record import Record


class Agent(Record, AgentOptions):
    kind: ClassVar = "agent"

    name: str
    runner: Runner
    """With its credentials masked."""
    sealed: str
    """Its `Credentials`."""
    created_at: datetime
    updated_at: datetime
    job: bool = False
    """Stands behind one job, to give it an endpoint and a lock. Never shown as an agent."""
    halt: str | None = None
    """The batch that is pausing its routines. Until that is done, all of them are held."""
    deleted: bool = False

    @property
    def pulls(self) -> bool:
        """Whether its worker fetches wake-ups, so that the lock is passed on only when it asks."""
        return str(self.runner.kind) == "pull"


class Spend(Model):
    """What has been used on one day of the guild's zone."""

    day: date
    runs: int = 0
    usd: float = 0


def spent_on(day: date, spend: Spend | None, *, runs: int = 0, usd: float = 0) -> Spend:
    """The day's spend, with these added."""
    if spend and spend.day == day:
        runs, usd = spend.runs + runs, spend.usd + usd
    return Spend(day=day, runs=runs, usd=round(usd, 8))


class Lock(Record):
    """An agent's busy lock, under the agent's id."""

    kind: ClassVar = "lock"
    goes_with_agent: ClassVar = True

    holder: str | None = None
    """A run, or a host's hold."""
    until: datetime | None = None
    """When a host's hold lapses, or since when a free lock has been owed to a waiter."""
    waiting: int = 0
    spend: Spend | None = None

    @property
    def due_at(self) -> datetime | None:
        return self.until

    @property
    def punctual(self) -> bool:
        return self.waiting > 0

    def busy(self, now: datetime) -> bool:
        """A host's hold that has lapsed holds nothing."""
        return self.holder is not None and (self.until is None or now < self.until)

    @property
    def available(self) -> bool:
        return self.holder is None and not self.waiting

    def freed(self, now: datetime) -> "Lock":
        return self.but(holder=None, until=now if self.waiting else None)


class Waiter(Record):
    """A due routine or a queued run. Ids sort by agent, then in the order they are served."""

    kind: ClassVar = "waiter"
    goes_with_agent: ClassVar = True

    schedule_id: str | None = None
    run_id: str | None = None

    @staticmethod
    def id_for(agent_id: str, since: datetime, whose: str, *, yields: bool = False) -> str:
        return f"{agent_id}#{int(yields)}#{since:%Y%m%d%H%M%S%f}#{whose}"
