"""Setting one limit of a budget never lifts the other, or the default, by the way."""

from typing import Any

from shared.engine.budgets import default_budget
from shared.operations.follow_ups import spend_of
from shared.operations.vetting import Saving
from shared.rules.budgets import completed
from shared.rules.options import Budget
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition


def vet_routine(saving: Saving[Definition]) -> Definition:
    return saving.after.but(budget=_budget(saving, default_budget(saving.after)))


def vet_agent(saving: Saving[Agent]) -> Agent:
    return saving.after.but(budget=_budget(saving, default_budget(saving.after)))


def vet_guild(saving: Saving[Guild]) -> Guild:
    """A budget set in the middle of the day counts what has been spent so far."""
    guild = saving.after.but(budget=_budget(saving, None))
    if guild.budget and saving.before and saving.changed("budget"):
        return guild.but(spend=spend_of(saving.edit.rt.store, guild, saving.edit.now))
    return guild


def _budget(saving: Saving[Any], default: Budget | None) -> Budget | None:
    given: Budget | None = saving.after.budget
    if saving.before and "budget" not in saving.given:
        return given
    return completed(given, (saving.before and saving.before.budget) or default)
