"""A change to a guild or an agent may change which of its routines can run."""

from shared.engine.health import recheck, start_sweeps
from shared.operations.vetting import Saving
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild


def vet_guild(saving: Saving[Guild]) -> Guild:
    before, after = saving.before, saving.after
    if not before:
        start_sweeps(saving.edit)
    elif after.but(routines_enabled=before.routines_enabled) != before:
        recheck(saving.edit)
    return after


def vet_agent(saving: Saving[Agent]) -> Agent:
    if saving.before and saving.after != saving.before:
        recheck(saving.edit)
    return saving.after
