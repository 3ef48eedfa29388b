"""Telling people how a routine's run ended, and pausing one that keeps failing."""

from datetime import timedelta

from shared.engine.auto_pause import failures_in_words, pause_if_failing
from shared.engine.closing import Closing
from shared.engine.expectations import expect_success
from shared.engine.notices import quoted, raise_attention, record_activity
from shared.engine.one_offs import report_missed
from shared.engine.present import news_of, present_entry
from shared.engine.repair_notices import note_verdict
from shared.engine.roll_ups import roll_up
from shared.engine.snapshot import fires_daily_or_less
from shared.rules.announcing import (
    FAILURES_WORTH_TELLING,
    MOST_ANNOUNCEMENTS,
    cost_in_words,
    span_in_words,
)
from shared.rules.markers import is_quiet
from shared.rules.runs import Reason, Status
from shared.store.records.agents import spent_on
from shared.store.records.guilds import Guild
from shared.store.records.notices import News, Topic
from shared.store.records.routines import OUTCOME_LETTERS, Entry

_A_DAY = timedelta(hours=23)
_ASKED_FOR = (Reason.CANCELLED, Reason.DELETED, Reason.PAUSED)
"""Whoever did this to a one-off knows that it did not run."""


def after_run(closing: Closing) -> None:
    if not (entry := present_entry(closing)) or not (guild := closing.scene.guild):
        return
    if closing.run.status is Status.SUCCEEDED:
        _succeeded(closing, guild, entry)
    elif closing.run.status is Status.FAILED:
        _failed(closing, guild, entry)
    else:
        _did_not_run(closing, entry)


def _succeeded(closing: Closing, guild: Guild, entry: Entry) -> None:
    expect_success(closing.tx, entry, closing.now)
    if not closing.run.announce:
        return
    definition, agent = entry.definition, closing.scene.agent
    asked = definition.announce or (agent and agent.announce)
    if not asked and (definition.delivery == "silent" or is_quiet(closing.result.output)):
        guild = guild.but(notification_channel=None)
    if _within_share(closing, entry):
        news = _news(closing, "success", f"{quoted(definition.title)} succeeded")
        record_activity(closing.tx, closing.scene.rt, guild, news)


def _failed(closing: Closing, guild: Guild, entry: Entry) -> None:
    name, failures = quoted(entry.definition.title), entry.routine.failures
    error = closing.run.detail or f"{closing.run.reason}."
    if pause_if_failing(closing, entry):
        title = f"{name} was paused after {failures_in_words(failures)}"
        news = _news(
            closing, "auto-pause", title, f"Put it right and resume it. Last error: {error}"
        )
    elif _worth_telling(closing, entry) and _within_share(closing, entry):
        streak = f" {failures} times in a row" * (failures > 1)
        news = _news(closing, "failure", f"{name} failed{streak}", error)
    else:
        return
    raise_attention(closing.tx, closing.scene.rt, guild, news)


def _did_not_run(closing: Closing, entry: Entry) -> None:
    run = closing.run
    if not entry.definition.cadence.at:
        before = closing.scene.routine and closing.scene.routine.last_reason
        if run.reason is Reason.NEEDS_REPAIR and before is not Reason.NEEDS_REPAIR:
            note_verdict(closing.tx, entry, run.detail, closing.now)
    elif run.trigger.has_slot and run.reason not in _ASKED_FOR:
        why = run.detail or f"It was {run.status} ({run.reason})."
        report_missed(closing.tx, closing.scene, entry.routine, why, run.id)


def _worth_telling(closing: Closing, entry: Entry) -> bool:
    """Failures of our own do not count towards a pause, but the work went undone all the same."""
    run, (routine, definition) = closing.run, entry
    in_a_row = routine.recent.endswith(OUTCOME_LETTERS[Status.FAILED] * FAILURES_WORTH_TELLING)
    if run.announce or in_a_row or routine.failures >= FAILURES_WORTH_TELLING:
        return True
    if definition.cadence.event:
        return not run.previous_run_at or closing.now - run.previous_run_at >= _A_DAY
    return routine.ended or fires_daily_or_less(definition.cadence, closing.now)


def _within_share(closing: Closing, entry: Entry) -> bool:
    """Count an announcement. False means that it has gone into the hour's summary instead."""
    announced = spent_on(closing.scene.day_of(closing.now), entry.routine.announced, runs=1)
    closing.routine = closing.tx.put(entry.routine.but(announced=announced))
    if announced.runs > MOST_ANNOUNCEMENTS:
        roll_up(closing, entry)
    return announced.runs <= MOST_ANNOUNCEMENTS


def _news(closing: Closing, topic: Topic, title: str, words: str = "") -> News:
    run, agent = closing.run, closing.scene.agent
    ended = run.finished_at or closing.now
    took = ended - (run.started_at or ended)
    who = f"Agent {quoted(agent.name)}" if agent and not agent.job else "The job"
    figures = f"{who} took {span_in_words(took)}. Cost: {cost_in_words(run.cost_usd)}."
    return news_of(
        closing,
        topic,
        title,
        f"{words}\n{figures}".strip(),
        duration_ms=round(took.total_seconds() * 1000),
        cost_usd=run.cost_usd,
    )
