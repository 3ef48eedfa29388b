"""Pausing a routine that keeps failing, in the transaction that records its last failure."""

from shared.engine.closing import Closing
from shared.engine.edits import Edit
from shared.engine.revising import revise_routine, with_pause
from shared.rules.ids import new_id
from shared.rules.runs import Status
from shared.store.records.changes import SYSTEM, Change, Ledger
from shared.store.records.notices import LateChange
from shared.store.records.routines import Entry


class _LoggedLater(Edit):
    """Leaves the guild's ledger alone: in an outage, all its routines may fail in one second."""

    def append(self, change: Change) -> None:
        late_id = new_id("chg", self.guild_id)
        self.tx.put(LateChange(guild_id=self.guild_id, id=late_id, due=self.now, change=change))


def pause_if_failing(closing: Closing, entry: Entry) -> bool:
    routine, most = entry.routine, entry.definition.auto_pause_after
    counts = closing.run.status is Status.FAILED and not closing.result.our_fault
    if not counts or not 0 < most <= routine.failures or routine.paused or routine.ended:
        return False
    unread = Ledger(guild_id=routine.guild_id, id="ledger")
    edit = _LoggedLater(closing.scene.rt, closing.tx, unread, SYSTEM, closing.now)
    summary = f'Paused "{entry.definition.description}" after {failures_in_words(routine.failures)}'
    paused = revise_routine(edit, entry, with_pause(entry, "failures"), summary=summary)
    closing.routine = paused.routine
    return True


def failures_in_words(failures: int) -> str:
    return "a failure" if failures == 1 else f"{failures} failures in a row"
