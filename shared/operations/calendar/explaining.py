"""What became of each occurrence. Nothing is said to have happened without a record of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from shared.operations.calendar.lives import TICK, Stretch
from shared.operations.calendar.tracks import Mark, Track
from shared.rules.days import DAY
from shared.rules.planning import LATE
from shared.rules.runs import Status, Trigger
from shared.store.records.runs import Run
from shared.views.calendar import Occurrence, Outcome


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str | None = None
    run: Run | None = None
    """The run that stands for it, though it is not its own."""


_OUTCOMES: dict[Status, Outcome] = {
    Status.SUCCEEDED: "ran",
    Status.FAILED: "failed",
    Status.SKIPPED: "did_not_run",
    Status.CANCELLED: "did_not_run",
}
_PAST = {
    "paused": "It was paused.",
    "auto-paused": "It had paused itself after failing.",
    "guild-off": "The guild's routines were switched off.",
    "skipped": "Someone chose to skip this one.",
    "agent-busy": "Its agent was not free, so an earlier slot's run stands for this one too.",
    "outage": "Routines was not running, so an earlier slot's run stands for this one too.",
    "quiet-backoff": "Its last runs had nothing to say, so back-off passed over this one.",
    "changed": "It was still waiting to start when its timing was changed.",
    "deleted": "It was deleted before this run could start.",
    "cancelled": "Someone cancelled the run.",
    "past-retention": "This is older than the runs that are kept.",
    "no-record": "There is no run for it, and no record of why.",
}
_COMING = {
    "paused": "It is paused.",
    "auto-paused": "It paused itself after failing.",
    "guild-off": "The guild's routines are switched off.",
    "skipped": "Someone chose to skip this one.",
    "needs-repair": "It needs repair, and is skipped until then.",
    "quiet-backoff": "Its last runs had nothing to say, so back-off passes over this one.",
    "agent-busy": "It is due, and starts when its agent is free.",
    "overdue": "It is due and has not been started. Check that the ticker is running.",
}
_MILLISECOND = timedelta(milliseconds=1)


@dataclass
class Telling:
    """One routine's marks, with the runs that they name."""

    track: Track
    marks: list[Mark]
    runs: dict[str, Run]

    @property
    def needs_earlier_run(self) -> bool:
        """Whether it opens with a gap that only a run from before the period could explain."""
        for mark in self.marks:
            if mark.tense != "past" or mark.run_id in self.runs:
                return False
            if not self._plain_cause(mark):
                return self.track.life.stretches[0].since <= self.track.period.start
        return False

    def occurrences(self, earlier: Run | None) -> Iterator[Occurrence]:
        """`earlier` is the run of its last slot before the period."""
        for mark in self.marks:
            run = self.runs.get(mark.run_id or "")
            if not run:
                past = mark.tense == "past"
                yield self._without_run(
                    mark, self._gap(mark, earlier) if past else self._to_come(mark)
                )
            elif run.trigger.unattended:
                earlier = run
                yield self._of_run(run)

    def _of_run(self, run: Run) -> Occurrence:
        reason = run.reason and run.reason.value
        took = run.finished_at - run.started_at if run.started_at and run.finished_at else None
        return Occurrence(
            **self._whose(self.track.life.stretch_at(run.scheduled_for), run.agent_id),
            at=run.scheduled_for,
            day=run.day,
            outcome=_OUTCOMES.get(run.status, "running"),
            reason=reason,
            detail=run.detail or _PAST.get(reason or ""),
            run_id=run.id,
            run_status=run.status,
            late_ms=run.late_ms,
            duration_ms=None if took is None else took // _MILLISECOND,
            cost_usd=run.cost_usd,
        )

    def _without_run(self, mark: Mark, verdict: Verdict) -> Occurrence:
        stretch = self._stretch_of(mark)
        window = stretch.definition.cadence.window
        return Occurrence(
            **self._whose(stretch, stretch.agent_id),
            at=mark.at,
            until=mark.until,
            max_wakes=window.max_wakes if window and mark.until else None,
            day=self.track.period.days.day_of(mark.at),
            outcome=verdict.outcome,
            reason=verdict.reason,
            detail=(_PAST if mark.tense == "past" else _COMING).get(verdict.reason or ""),
            run_id=verdict.run.id if verdict.run else None,
            run_status=verdict.run.status if verdict.run else None,
        )

    def _whose(self, stretch: Stretch, agent_id: str) -> dict[str, Any]:
        job = stretch.definition.owner is not None
        return {"schedule_id": stretch.schedule_id, "agent_id": None if job else agent_id}

    def _stretch_of(self, mark: Mark) -> Stretch:
        life = self.track.life
        return life.stretch_at(_last_chance(mark)) if mark.tense == "past" else life.last

    def _to_come(self, mark: Mark) -> Verdict:
        track, routine = self.track, self.track.life.routine
        if mark.tense == "paused":
            lacking = "needs-repair" if routine and routine.lack else None
            off = not track.roster.guild.routines_enabled
            return Verdict("paused", self._stop(mark, off) or lacking or "quiet-backoff")
        if track.owed_since and mark.at <= track.roster.now:
            if routine and routine.waiter_id:
                return Verdict("upcoming", "agent-busy")
            if track.roster.now - track.owed_since > LATE:
                return Verdict("upcoming", "overdue")
        return Verdict("upcoming")

    def _gap(self, mark: Mark, earlier: Run | None) -> Verdict:
        if verdict := self._plain_cause(mark):
            return verdict
        if earlier and _stands_for(earlier, mark):
            late = "outage" if earlier.trigger is Trigger.RECOVERY else "agent-busy"
            return Verdict("did_not_run", late, earlier)
        if earlier and earlier.next_slot and mark.at < earlier.next_slot:
            return Verdict("did_not_run", "quiet-backoff")
        if reason := self._dropped_by(_last_chance(mark)):
            return Verdict("did_not_run", reason)
        return Verdict("unknown", "no-record")

    def _plain_cause(self, mark: Mark) -> Verdict | None:
        if mark.at < self.track.roster.kept_since:
            return Verdict("unknown", "past-retention")
        reason = self._stop(mark, self.track.history.off_at(_last_chance(mark)))
        return Verdict("did_not_run", reason) if reason else None

    def _stop(self, mark: Mark, guild_off: bool) -> str | None:
        stretch = self._stretch_of(mark)
        if stretch.paused:
            return _pause_reason(stretch)
        return "guild-off" if guild_off else stretch.timetable.why_not(mark.at)

    def _dropped_by(self, slot: datetime) -> str | None:
        """What ended the wait of a slot that was due, and had not yet got its agent."""
        life = self.track.life
        later = [each for each in life.stretches if each.until > slot]
        after = next((each for each in later if not each.owed(slot)), None)
        waited_until = after.since if after else life.last.until
        patience = max(waited_until, slot + DAY) if later and later[0].owed(slot) else slot + DAY
        if any(slot < since <= patience for since, _ in self.track.history.off):
            return "guild-off"
        if not later or after is later[0]:
            return None
        if not after:
            return None if life.routine else "deleted"
        return _pause_reason(after) if after.paused else "changed"


def _last_chance(mark: Mark) -> datetime:
    return mark.until - TICK if mark.until else mark.at


def _pause_reason(stretch: Stretch) -> str:
    return "auto-paused" if stretch.paused == "failures" else "paused"


def _stands_for(run: Run, mark: Mark) -> bool:
    if mark.until:
        claimed = run.started_at or run.finished_at
        return bool(run.missed) and (claimed is None or claimed >= mark.at)
    return run.merged_until is not None and mark.at <= run.merged_until
