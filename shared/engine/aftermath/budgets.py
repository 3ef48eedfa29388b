"""Saying that a budget is nearly used up, or has turned a run away."""

from dataclasses import replace

from shared.engine.budgets import allowances_in, budget_key, budget_news, spent_allowance
from shared.engine.closing import Closing
from shared.engine.notices import raise_attention
from shared.engine.scenes import Scene
from shared.rules.budgets import Allowance
from shared.rules.runs import Reason
from shared.store.records.budgets import Spent


def after_run(closing: Closing) -> None:
    scene, run = closing.scene, closing.run
    if run.reason is Reason.BUDGET:
        if spent := spent_allowance(scene, closing.now):
            _tell(closing, scene, spent, barred=True)
    elif run.attempt:
        scene = replace(scene, routine=closing.routine, lock=closing.tx.latest(scene.lock))
        for allowance in allowances_in(scene, closing.now):
            if allowance.state != "ok" or allowance.scope == "guild":
                _tell(closing, scene, allowance, barred=False)


def _tell(closing: Closing, scene: Scene, allowance: Allowance, *, barred: bool) -> None:
    run, tx = closing.run, closing.tx
    if allowance.scope == "guild":
        # Many runs end at once, so each leaves a mark of its agent's own for the total to be made.
        mark_id = f"{run.agent_id}#{int(barred)}"
        tx.overwrite(Spent(guild_id=run.guild_id, id=mark_id, due=closing.now, barred=barred))
    elif scene.guild and scene.agent:
        name, schedule_id = scene.agent.name, None
        if allowance.scope == "routine" and scene.definition:
            name, schedule_id = scene.definition.title, run.schedule_id
        news = budget_news(allowance, name, barred=barred).but(
            agent_id=run.agent_id, schedule_id=schedule_id, run_id=run.id
        )
        once = budget_key(news, allowance, schedule_id or run.agent_id, scene.day_of(closing.now))
        raise_attention(tx, scene.rt, scene.guild, news, once=once)
