"""What was asked for and what was seen. It knows nothing of how Routines works.

Times are true seconds since the start. A request takes effect at some moment while it is in
flight, and one that got no answer may not have at all, so a setting has a set of possible values.
"""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from tests.support.clock import START

FINISHED = {"succeeded", "failed", "skipped", "cancelled"}
HOLDING = {"starting", "running"}
ASKING = {"waiting_for_approval"}


def seconds(text):
    return (datetime.fromisoformat(text) - START).total_seconds()


class Span(NamedTuple):
    begin: float
    end: float
    sure: bool = True


FOR_EVER = Span(-math.inf, -math.inf)


class Setting:
    def __init__(self, first):
        self.writes = [(FOR_EVER, first)]

    def set(self, span, value):
        if span:
            self.writes.append((span, value))

    def possible(self, since, until):
        """Every value that it may have had at some moment of this time."""
        replaced = max(span.begin for span, _ in self.writes if span.sure and span.end < since)
        return {
            value for span, value in self.writes if span.begin <= until and span.end >= replaced
        }


class Timing(NamedTuple):
    first: int
    period: int | None = None

    def slots(self, since, until):
        """With both ends."""
        if not self.period:
            return [self.first] if since <= self.first <= until else []
        start = self.first + math.ceil((since - self.first) / self.period) * self.period
        return list(range(start, math.floor(until) + 1, self.period))


def maybe(settings, time):
    return any(True in setting.possible(*time) for setting in settings)


def _no():
    return Setting(False)


@dataclass(eq=False)
class Guild:
    id: str
    token: str
    off: Setting = field(default_factory=_no)
    gone: Setting = field(default_factory=_no)


@dataclass(eq=False)
class Agent:
    id: str
    guild: Guild
    url: str
    idempotent: bool
    pulls: bool
    archived: Setting = field(default_factory=_no)
    gone: Setting = field(default_factory=_no)

    def maybe_gone(self, at):
        return maybe((self.gone, self.guild.gone), (at, at))


@dataclass(eq=False)
class Routine:
    id: str
    guild: Guild
    agent: Setting
    timing: Setting
    """None for a routine on an event."""
    instruction: Setting
    pauses_itself: bool
    max_runs: int | None
    path: str
    """Where its operator last knew it to be."""
    paused: Setting = field(default_factory=_no)
    gone: Setting = field(default_factory=lambda: Setting(True))

    @property
    def may_end(self):
        first = self.timing.writes[0][1]
        return bool(self.max_runs or (first and not first.period))

    @property
    def stops(self):
        return self.paused, self.gone, self.guild.off, self.guild.gone


class Call(NamedTuple):
    at: float
    url: str
    webhook_id: str | None
    """None for a worker, which fetches its wake-ups."""
    data: dict
    manner: str


@dataclass(eq=False)
class Run:
    """As it was last stored, and each status that it was stored with."""

    stored: dict
    steps: list = field(default_factory=list)
    """Of (when, status, the process that wrote it)."""
    calls: list = field(default_factory=list)

    def __getattr__(self, name):
        return self.stored.get(name)

    @property
    def has_slot(self):
        return self.trigger in ("schedule", "recovery")

    @property
    def slot(self):
        return seconds(self.scheduled_for)

    @property
    def last_slot(self):
        return seconds(self.merged_until or self.scheduled_for)

    @property
    def made_at(self):
        return self.steps[0][0]

    @property
    def changed_at(self):
        return self.steps[-1][0]

    def times(self, status):
        """Each (since, until) for which it had this status, or one of these."""
        ends = [at for at, _, _ in self.steps[1:]] + [math.inf]
        return [(s[0], end) for s, end in zip(self.steps, ends, strict=True) if s[1] in status]

    def __str__(self):
        steps = ", ".join(f"{status} at {at:.3f}" for at, status, _ in self.steps)
        calls = ", ".join(f"{call.manner} at {call.at:.3f}" for call in self.calls)
        return (
            f"{self.id} ({self.trigger} for {self.slot:.3f} of {self.schedule_id}: {steps}; "
            f"reason {self.reason}; calls: {calls or 'none'})"
        )


class Breaker(NamedTuple):
    span: Span
    done_by: float
    guild: Guild
    agent: Agent | None


@dataclass
class Model:
    guilds: list = field(default_factory=list)
    agents: dict = field(default_factory=dict)
    routines: dict = field(default_factory=dict)
    runs: dict = field(default_factory=dict)
    breakers: list = field(default_factory=list)
    holds: list = field(default_factory=list)
    """Of (agent id, since, until): while a host surely held an agent."""
    cancelled: set = field(default_factory=set)
    """The runs that someone tried to cancel."""
    asked: list = field(default_factory=list)
    """Of (routine, the run's id or None if no answer came), for each run now."""
    lost_fetches: list = field(default_factory=list)
    """Of (agent, when): a worker asked for a wake-up and got no answer."""
    events: list = field(default_factory=list)
    """Of (guild, event id, span, the runs that it was answered with)."""

    def spread_stops(self):
        """Carry what was done to an agent or a guild over to the routines that it had then."""
        for routine in self.routines.values():
            for span, done_by, guild, agent in self.breakers:
                there = routine.gone.possible(span.begin, done_by)
                agents = routine.agent.possible(span.begin, done_by)
                if guild is routine.guild and False in there and agent in (None, *agents):
                    then = routine.agent.possible(span.begin, span.end)
                    made = routine.gone.possible(span.begin, span.begin) == {False}
                    sure = span.sure and made and (not agent or then == {agent})
                    routine.paused.set(span._replace(sure=sure), True)
                    routine.paused.set(Span(span.begin, done_by, False), True)
            for agent in self.agents.values():
                for span, _ in agent.gone.writes[1:]:
                    agents = routine.agent.possible(span.begin, span.end)
                    if agent in agents:
                        routine.gone.set(span._replace(sure=span.sure and len(agents) == 1), True)
                        routine.gone.set(Span(span.begin, math.inf, False), True)
        for run in self.runs.values():
            routine = self.routines.get(run.schedule_id)
            unruly = any(call.manner != "answers" for call in run.calls)
            pulled = self.agents[run.agent_id].pulls
            theirs = unruly or pulled or (run.calls and run.reason == "time-limit")
            if routine and routine.pauses_itself and run.status == "failed" and theirs:
                routine.paused.set(Span(run.changed_at, run.changed_at, False), True)
