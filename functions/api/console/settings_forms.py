"""Fields that the settings of a guild and of an agent share."""

import json
from collections.abc import Mapping

from functions.api.console.forms import Form
from functions.api.console.listing import every
from functions.api.console.visits import Visit
from shared.operations.channels import list_channels
from shared.operations.totals import total_today
from shared.rules.model import Model, digest
from shared.rules.options import Budget
from shared.views.totals import Sum

BUDGET_FIELDS = {"budget.usd": "usd", "budget.runs": "runs"}


def budget_values(budget: Budget) -> dict[str, object]:
    usd = None if budget.usd is None else f"{budget.usd:.8f}".rstrip("0").rstrip(".")
    return {"usd": usd, "runs": budget.runs}


def budget_given(form: Form) -> dict[str, object]:
    return {"usd": form.amount("usd"), "runs": form.whole("runs")}


def as_shown(settings: Model) -> dict[str, str]:
    """The value of a hidden field, by which `altered` knows what the form began with."""
    values = settings.model_dump(mode="json")
    return {"shown": " ".join(_print(name, value) for name, value in values.items())}


def altered(form: Form, given: Mapping[str, object]) -> dict[str, object]:
    """Leaving out the rest keeps a default a default, and keeps what others changed meanwhile."""
    shown = form["shown"].split()
    return {name: value for name, value in given.items() if _print(name, value) not in shown}


def _print(name: str, value: object) -> str:
    return digest(json.dumps([name, value], sort_keys=True))[:12]


def channel_choices(visit: Visit, chosen: str | None) -> list[tuple[str, str]]:
    """With the chosen one even if it has gone, so that saving does not drop it unasked."""
    found = every(lambda cursor: list_channels(visit.caller, visit.guild_id, cursor))
    names = {each.name for each in found} | ({chosen} if chosen else set())
    return [(name, name) for name in sorted(names, key=str.casefold)]


def used_today(visit: Visit, agent_id: str | None = None) -> Sum:
    return total_today(visit.caller, visit.guild_id, agent_id)
