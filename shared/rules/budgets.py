"""Daily budgets: which one applies, and how near it is."""

from typing import Literal

from shared.rules.model import Model
from shared.rules.options import Budget

AGENT_BUDGET = Budget(usd=10.0)
TRIGGER_BUDGET = Budget(runs=500)
WARNING_SHARE = 0.8

Scope = Literal["routine", "agent", "guild"]
Unit = Literal["runs", "usd"]


class Allowance(Model):
    """One limit of one budget, and how much of it has been used today."""

    scope: Scope
    unit: Unit
    limit: float
    used: float
    default: bool
    """Whether nobody chose this limit."""
    state: Literal["ok", "warning", "spent"]

    @property
    def words(self) -> str:
        if self.unit == "usd":
            return f"{dollars(self.used)} of its {dollars(self.limit)} a day"
        return f"{self.used:,.0f} of its {self.limit:,.0f} run{'s' * (self.limit != 1)} a day"


def allowances(
    scope: Scope, chosen: Budget | None, default: Budget | None, *, runs: int, usd: float
) -> list[Allowance]:
    if not (budget := chosen or default):
        return []
    limits: list[tuple[Unit, float | None, float]] = [
        ("runs", budget.runs, runs),
        ("usd", budget.usd, usd),
    ]
    return [
        Allowance(
            scope=scope,
            unit=unit,
            limit=limit,
            used=used,
            default=chosen is None,
            state=_state(used, limit),
        )
        for unit, limit, used in limits
        if limit is not None
    ]


def completed(given: Budget | None, before: Budget | None) -> Budget | None:
    """A limit that the caller left out stays as it was. Only a null lifts one."""
    return before.but(**given.given()) if given and before else given


def dollars(amount: float) -> str:
    """A real cost, however small, never reads as nothing."""
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def _state(used: float, limit: float) -> Literal["ok", "warning", "spent"]:
    if used >= limit:
        return "spent"
    return "warning" if used >= round(limit * WARNING_SHARE, 8) else "ok"
