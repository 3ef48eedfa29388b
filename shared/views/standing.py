"""What a routine's row says of its budgets, its back-off and its announcements."""

from datetime import datetime

from shared.engine.budgets import agent_allowances, guild_allowances, routine_allowances
from shared.engine.quiet import stretch_of
from shared.rules.announcing import MOST_ANNOUNCEMENTS
from shared.rules.budgets import Allowance
from shared.rules.model import Model
from shared.rules.quiet import SUGGESTED_AFTER, can_stretch
from shared.rules.zones import zone
from shared.store.records.agents import Agent, Lock, spent_on
from shared.store.records.guilds import Guild
from shared.store.records.routines import Entry


class Standing(Model):
    budgets: list[Allowance]
    """Every limit that bears on it today: its own, its agent's and its guild's."""
    over_budget: bool
    quiet_runs: int
    stretch: int
    """Quiet back-off takes only every nth slot. 1 is all of them."""
    quiet_backoff_suggested: bool
    announcements_rolled_up: bool
    failures: int
    """In a row."""


def standing_of(
    entry: Entry, guild: Guild, agent: Agent, lock: Lock | None, now: datetime
) -> Standing:
    routine, definition = entry
    day = now.astimezone(zone(guild.timezone)).date()
    budgets = [
        *routine_allowances(routine, definition, day),
        *agent_allowances(agent, lock, day),
        *guild_allowances(guild, lock, day),
    ]
    idle = routine.quiet_runs >= SUGGESTED_AFTER and can_stretch(definition.cadence)
    return Standing(
        budgets=budgets,
        over_budget=any(each.state == "spent" for each in budgets),
        quiet_runs=routine.quiet_runs,
        stretch=stretch_of(entry),
        quiet_backoff_suggested=idle and not definition.quiet_backoff,
        announcements_rolled_up=spent_on(day, routine.announced).runs > MOST_ANNOUNCEMENTS,
        failures=routine.failures,
    )
