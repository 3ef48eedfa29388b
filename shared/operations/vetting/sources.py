"""A routine that waits for an event has the source `trigger`, for as long as it does."""

from shared.operations.vetting import Saving
from shared.store.records.routines import Definition


def vet_routine(saving: Saving[Definition]) -> Definition:
    definition = saving.after
    if definition.source not in ("routine", "trigger"):
        return definition
    return definition.but(source="trigger" if definition.cadence.event else "routine")
