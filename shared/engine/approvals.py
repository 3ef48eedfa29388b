"""Stopping a run to ask a person, and going on once they have decided."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import JsonValue

from shared.engine.admission import enqueue
from shared.engine.closing import Result, close, stopped
from shared.engine.notices import quoted, raise_attention, withdraw_attention
from shared.engine.remembering import keep_answered
from shared.engine.scenes import Scene, load_scene
from shared.rules.ids import new_id
from shared.rules.runs import Reason, Status, cost_of_both, usage_of_both
from shared.rules.templates import as_text
from shared.runtime import Runtime, races
from shared.store.records.approvals import Approval, Decision, OpenApproval, Question
from shared.store.records.notices import News
from shared.store.records.runs import Run
from shared.store.transaction import Transaction

LONGEST_APPROVAL = timedelta(hours=72)
MOST_ARGUMENT_BYTES = 128 * 1024
"""Nobody is asked to approve what cannot be shown whole."""


@dataclass(frozen=True)
class AwaitApproval:
    """Frees the agent. The time limit starts again when the run goes on."""

    question: Question
    approval_id: str | None = None
    so_far: Result | None = None
    """The spend and the Memory that an outside agent reported with its question."""

    def apply(self, tx: Transaction, scene: Scene, run: Run, now: datetime) -> Run:
        if not scene.guild or not scene.agent:
            return close(tx, scene, run, stopped(Reason.DELETED), now)
        expires_at = now + LONGEST_APPROVAL + scene.rt.settings.retention
        tx.overwrite(OpenApproval(guild_id=run.guild_id, id=run.id, expires_at=expires_at))
        tx.overwrite(
            Approval.showing(
                self.question,
                guild_id=run.guild_id,
                id=run.id,
                approval_id=self.approval_id or new_id("apr", run.guild_id),
                asked_at=now,
                expires_at=expires_at,
            )
        )
        if (lock := tx.latest(scene.lock)).holder == run.id:
            tx.put(lock.freed(now))
        if scene.routine and not scene.routine.approval_run_id:
            tx.put(tx.latest(scene.routine).but(approval_run_id=run.id))
        news = self._news(scene.agent.name, scene, run)
        raise_attention(tx, scene.rt, scene.guild, news, once=_attention_key(run))
        so_far = self.so_far or Result(Status.WAITING_FOR_APPROVAL)
        waiting = run.but(
            status=Status.WAITING_FOR_APPROVAL,
            under_way=True,
            lease=None,
            deadline=None,
            deferred=False,
            due=now + LONGEST_APPROVAL,
            usage=usage_of_both(run.usage, so_far.usage),
            cost_usd=cost_of_both(run.cost_usd, so_far.cost_usd),
        )
        return keep_answered(tx, scene.agent, tx.put(waiting), so_far.memory, now)

    def _news(self, agent_name: str, scene: Scene, run: Run) -> News:
        who = quoted(scene.definition.title if scene.definition else agent_name)
        what = f" to use {self.question.tool}" if self.question.tool else ""
        said = (self.question.summary or as_text(self.question.arguments) or "")[:800]
        return News(
            topic="approval",
            title=f"{who} is waiting for approval{what}",
            detail=f"Approve or deny it within 72 hours. {said}".strip(),
            agent_id=run.agent_id,
            schedule_id=run.schedule_id,
            run_id=run.id,
        )


def go_on(
    tx: Transaction, scene: Scene, run: Run, approval: Approval, decision: Decision
) -> Approval:
    """Record the decision, and queue the run for its agent."""
    if scene.routine and scene.routine.approval_run_id == run.id:
        tx.put(scene.routine.but(approval_run_id=None))
    stop_asking(tx, scene, run)
    enqueue(tx, scene, run, decision.decided_at)
    return tx.put(approval.but(decision=decision))


def cancel_waiting_if_deleted(rt: Runtime, guild_id: str) -> None:
    """End the runs that wait for approval, and whose routine or agent has gone."""
    for waiting in rt.store.query(OpenApproval, guild_id):
        for _ in races():
            run, tx = rt.store.get(Run, guild_id, waiting.id), Transaction()
            if not run or run.status is not Status.WAITING_FOR_APPROVAL:
                break
            if (scene := load_scene(rt, run)).stop_reason(run) is Reason.DELETED:
                close(tx, scene, run, stopped(Reason.DELETED), rt.clock.now())
            if not tx.actions or rt.commit(tx):
                break


def stop_asking(tx: Transaction, scene: Scene, run: Run) -> None:
    tx.discard(OpenApproval.key_of(run.guild_id, run.id))
    withdraw_attention(tx, scene.rt, run.guild_id, _attention_key(run))


def decision_on(scene: Scene, run: Run) -> dict[str, JsonValue] | None:
    """The latest, as the agent is told it. Only a run that is going on costs a read."""
    approval = scene.rt.store.get(Approval, run.guild_id, run.id) if run.under_way else None
    if not approval or not approval.decision:
        return None
    asked = approval.model_dump(mode="json", include={"tool", "arguments"})
    return {"id": approval.approval_id, **approval.decision.model_dump(mode="json"), **asked}


def _attention_key(run: Run) -> str:
    return f"approval {run.id}"
