"""A routine that cannot run needs a person, until it can."""

from datetime import datetime

from shared.engine.health import shown_defect, shown_lack
from shared.engine.repair_notices import note_verdict
from shared.runtime import Runtime
from shared.store.records.routines import Definition, Entry, Routine
from shared.store.transaction import Transaction


def health_changed(
    tx: Transaction,
    rt: Runtime,
    before: Routine | None,
    after: Routine,
    definition: Definition,
    now: datetime,
) -> None:
    defect = shown_defect(after)
    note_verdict(tx, Entry(after, definition), defect.detail if defect else shown_lack(after), now)
