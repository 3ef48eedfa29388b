"""A routine does not run while something that it depends on has gone."""

from datetime import datetime

from shared.engine.closing import Result
from shared.engine.needs import first_unmet, keys_of, needs_of
from shared.engine.scenes import Scene
from shared.rules.runs import Reason, Status
from shared.store.records.runs import Run


def bar(scene: Scene, run: Run, now: datetime) -> Result | None:
    if not (scene.guild and scene.agent and scene.definition):
        return None
    needs = needs_of(scene.rt.settings, scene.guild, scene.agent, scene.definition)
    loaded = scene.rt.store.load(keys_of(needs, run.guild_id))
    lack = first_unmet(needs, run.guild_id, loaded, now)
    return Result(Status.SKIPPED, Reason.NEEDS_REPAIR, lack) if lack else None
