"""A one-off has no next time, so someone is told when it does not run."""

from shared.engine.notices import quoted, raise_attention
from shared.engine.scenes import Scene
from shared.rules.cadence import label_of
from shared.store.records.notices import News
from shared.store.records.routines import Routine
from shared.store.transaction import Transaction


def report_missed(
    tx: Transaction, scene: Scene, routine: Routine, why: str, run_id: str | None = None
) -> None:
    """Once for each time that it was set for. Nothing, if the routine is no one-off."""
    definition = scene.definition
    if not (definition and definition.cadence.at and scene.guild and scene.agent):
        return
    news = News(
        topic="missed",
        title=f"The one-off {quoted(definition.title)} did not run",
        detail=f"{label_of(definition.cadence)}. {why} Run it now, or give it a new time.",
        agent_id=routine.agent_id,
        schedule_id=routine.id,
        run_id=run_id,
    )
    key = f"missed {routine.id} {definition.cadence.at}"
    raise_attention(tx, scene.rt, scene.guild, news, once=key)
