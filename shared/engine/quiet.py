"""How far quiet back-off has stretched a routine."""

from shared.rules.quiet import can_stretch, stretch_after
from shared.store.records.routines import Entry


def stretch_of(entry: Entry) -> int:
    """Only every nth slot is taken, counting from its next one."""
    routine, definition = entry
    chosen = definition.quiet_backoff and can_stretch(definition.cadence)
    return stretch_after(routine.quiet_runs) if chosen else 1
