"""A heartbeat stays one, by whichever route it is edited."""

from shared.operations.vetting import Saving
from shared.rules.errors import Invalid
from shared.store.records.routines import Definition


def vet_routine(saving: Saving[Definition]) -> Definition:
    definition = saving.after
    if definition.source != "heartbeat":
        return definition
    if definition.instruction:
        raise Invalid(
            "instruction: A heartbeat has none. Put it in the agent's system_prompt, "
            "or add a routine.",
            field="instruction",
        )
    if definition.cadence.at or definition.cadence.event:
        raise Invalid(
            "A heartbeat repeats by the clock. Give it a timing such as every: 1800, "
            "or add a routine."
        )
    return definition
