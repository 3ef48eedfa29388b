"""What the calendar and the expected cost need of a run, on items that are written anyway."""

from shared.engine.closing import Closing
from shared.engine.scenes import day_id
from shared.rules.ids import without_guild
from shared.rules.runs import Trigger
from shared.store.records.routines import DayCount
from shared.store.records.tallies import MOST_UNFORESEEN, DayBook

_RUNS_IN_THE_MEAN = 20


def after_run(closing: Closing) -> None:
    _weigh_cost(closing)
    _name_if_unforeseen(closing)
    _void_book_if_late(closing)


def _weigh_cost(closing: Closing) -> None:
    """The plain mean of the first runs. After those, older ones fade."""
    if not closing.routine or (cost := closing.run.cost_usd) is None:
        return
    routine = closing.tx.latest(closing.routine)
    priced, mean = routine.priced + 1, routine.mean_cost_usd
    mean += (cost - mean) / min(priced, _RUNS_IN_THE_MEAN)
    closing.routine = closing.tx.put(routine.but(priced=priced, mean_cost_usd=round(mean, 10)))


def _name_if_unforeseen(closing: Closing) -> None:
    """Any other slot's run is found by deriving its id from the timing."""
    run, definition = closing.run, closing.scene.definition
    at_random = run.trigger.has_slot and definition and definition.cadence.window
    if not at_random and run.trigger is not Trigger.EVENT:
        return
    day = closing.tx.records[DayCount.key_of(run.guild_id, day_id(run))]
    if isinstance(day, DayCount) and len(day.unforeseen) < MOST_UNFORESEEN:
        closing.tx.put(day.but(unforeseen=(*day.unforeseen, without_guild(run.id))))


def _void_book_if_late(closing: Closing) -> None:
    run, now = closing.run, closing.now
    if now >= DayBook.opens(run.day):
        expires_at = now + closing.scene.rt.settings.history
        closing.tx.overwrite(DayBook(guild_id=run.guild_id, id=str(run.day), expires_at=expires_at))
