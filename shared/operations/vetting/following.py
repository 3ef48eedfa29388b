"""A trigger on the outcome of runs makes its guild's runs report theirs."""

from shared.operations.vetting import Saving
from shared.rules.events import follows_runs
from shared.store.records.routines import Definition


def vet_routine(saving: Saving[Definition]) -> Definition:
    trigger, guild = saving.after.cadence.event, saving.edit.tx.latest(saving.guild)
    if trigger and follows_runs(trigger) and not guild.follows_runs:
        saving.edit.tx.put(guild.but(follows_runs=True))
    return saving.after
