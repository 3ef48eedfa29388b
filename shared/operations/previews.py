"""What a timing means, before it is saved."""

from datetime import datetime
from itertools import islice
from typing import Annotated

from pydantic import Field

from shared.operations.access import local_zone, own_guild
from shared.operations.callers import Caller
from shared.rules.cadence import Cadence, label_of, settle, timing_of
from shared.rules.model import Model
from shared.rules.timings.at import read_instant


class Question(Cadence):
    after: str | None = None
    count: Annotated[int, Field(strict=True, ge=1, le=50)] = 3


class Preview(Model):
    label: str
    next: list[datetime]
    warnings: list[str]


def preview(caller: Caller, given: Question) -> Preview:
    zone = local_zone(caller, None, own_guild(caller, caller.guild_id) if caller.guild_id else None)
    after = read_instant(given.after, None, "after") if given.after else caller.rt.clock.now()
    cadence = settle(given, now=after, local_zone=zone)
    slots = islice(timing_of(cadence).slots_after(after), given.count)
    return Preview(label=label_of(cadence), next=list(slots), warnings=[])
