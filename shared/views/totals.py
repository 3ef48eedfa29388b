"""Runs, lateness, usage and cost, added up."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Self

from shared.rules.budgets import dollars
from shared.rules.english import counted
from shared.rules.model import Model
from shared.store.records.tallies import Tally

_SUMMED = [name for name, default in Tally._field_defaults.items() if default == 0]


class Sum(Model):
    """A figure that no run reported is null, never 0."""

    runs: int
    succeeded: int
    failed: int
    not_run: int
    """Skipped or cancelled."""
    cost_usd: float | None
    cost: str
    """In words, such as "$1.20", "not measured" or "$1.20, and 3 runs not measured"."""
    unmeasured: int
    """Runs that succeeded or failed without reporting a cost."""
    input_tokens: int | None
    output_tokens: int | None
    mean_late_ms: int | None
    worst_late_ms: int | None

    @classmethod
    def of(cls, tallies: Sequence[Tally], **more: Any) -> Self:
        total = added_up(tallies)
        cost_usd = round(total.cost_usd, 8) if total.priced else None
        unmeasured = max(0, total.succeeded + total.failed - total.priced)
        timed = total.slots_succeeded + total.slots_failed
        return cls(
            runs=total.succeeded + total.failed + total.not_run,
            succeeded=total.succeeded,
            failed=total.failed,
            not_run=total.not_run,
            cost_usd=cost_usd,
            cost=_in_words(cost_usd, unmeasured),
            unmeasured=unmeasured,
            input_tokens=total.input_tokens if total.metered else None,
            output_tokens=total.output_tokens if total.metered else None,
            mean_late_ms=round(total.late_ms / timed) if timed else None,
            worst_late_ms=total.worst_late_ms if timed else None,
            **more,
        )


class DaySum(Sum):
    day: date


class NamedSum(Sum):
    id: str | None
    """Null for what has no routine, such as chats, or no agent, as jobs have not."""
    name: str | None
    """Null too once it is forgotten."""


class Totals(Model):
    timezone: str
    total: Sum
    days: list[DaySum]
    """Every day of the period, in order: the series for a chart."""
    agents: list[NamedSum]
    """The dearest first, as are the schedules."""
    schedules: list[NamedSum]


def added_up(tallies: Sequence[Tally]) -> Tally:
    """One that stands for them all in any sum, under the ids of the first."""
    if len(tallies) < 2:
        return tallies[0] if tallies else Tally("")
    columns = dict(zip(Tally._fields, zip(*tallies, strict=True), strict=True))
    sums: dict[str, Any] = {name: sum(columns[name]) for name in _SUMMED}
    sums["worst_late_ms"] = max(columns["worst_late_ms"])
    return Tally(tallies[0].agent_id, tallies[0].schedule_id, **sums)


def _in_words(cost_usd: float | None, unmeasured: int) -> str:
    if cost_usd is None:
        return "not measured" if unmeasured else "nothing ran"
    rest = f", and {counted(unmeasured, 'run')} not measured"
    return dollars(cost_usd) + rest * (unmeasured > 0)
