"""What a timing means, before it is saved."""

from datetime import UTC, datetime, time
from itertools import islice
from typing import Annotated

from pydantic import Field

from shared.operations.access import local_zone, own_guild, visible_agent
from shared.operations.callers import Caller
from shared.rules.cadence import Cadence, label_of, settle
from shared.rules.model import Id, Model
from shared.rules.pace import fires_a_day, warnings_for
from shared.rules.planning import rehearse
from shared.rules.timings.at import read_time
from shared.rules.zones import fixed_instant, zone


class Question(Cadence):
    after: str | None = None
    count: Annotated[int, Field(strict=True, ge=1, le=50)] = 3
    agent_id: Id | None = None
    """The agent that it is meant for, whose zone may be the one that applies."""


class Preview(Model):
    label: str
    next: list[datetime]
    exact: bool
    """False for a window, where `next` is one draw, and for jitter, which it leaves out."""
    fires_a_day: float | None
    warnings: list[str]
    timing: Cadence
    """As it would be stored."""


def preview(caller: Caller, given: Question) -> Preview:
    local = _local_zone(caller, given.agent_id)
    after = _after(given, local) or caller.rt.clock.now()
    cadence = settle(given, now=after, local_zone=local)
    return Preview(
        label=label_of(cadence),
        next=list(islice(rehearse(cadence, now=after, rng=caller.rt.rng), given.count)),
        exact=not cadence.window and not cadence.jitter_seconds,
        fires_a_day=fires_a_day(cadence),
        warnings=warnings_for(cadence),
        timing=cadence,
    )


def _local_zone(caller: Caller, agent_id: str | None) -> str | None:
    if agent_id := agent_id or caller.agent_id:
        guild, agent = visible_agent(caller, agent_id)
        return local_zone(caller, agent, guild)
    return local_zone(caller, None, own_guild(caller, caller.guild_id) if caller.guild_id else None)


def _after(given: Question, local: str | None) -> datetime | None:
    if given.after is None:
        return None
    after = read_time(given.after, "after", on_a_date=time.min)
    if after.tzinfo:
        return after.astimezone(UTC)
    return fixed_instant(after, zone(given.zone_name or local))
