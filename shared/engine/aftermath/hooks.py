"""A run that succeeded advances its hooks' state, and any that started is owed a `finalize`."""

from shared.engine.closing import Closing
from shared.engine.hooks import lifecycle_name, load_hooks
from shared.rules.runs import Status
from shared.store.records.hooks import Finalize


def after_run(closing: Closing) -> None:
    tx, scene, run = closing.tx, closing.scene, closing.run
    if not run.started_at or not run.schedule_id or not (name := lifecycle_name(scene, run)):
        return
    hooks = load_hooks(scene, run, name)
    if run.status is Status.SUCCEEDED and hooks.steps.has_state:
        hooks.advance(tx, scene, run, hooks.steps.state)
    if hooks.lifecycle and hooks.lifecycle.finalize_url:
        chore_id = Finalize.id_for(run.schedule_id, run.id)
        tx.overwrite(Finalize(guild_id=run.guild_id, id=chore_id, run_id=run.id, due=closing.now))
        tx.overwrite(hooks.steps.but(finalize="pending"))
