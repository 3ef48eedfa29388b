"""Why one routine did or did not run on a day, or at a time, in words."""

from datetime import date, datetime, timedelta

from shared.operations.access import local_zone
from shared.operations.calendar.lives import TICK, Life, read_history
from shared.operations.calendar.reading import calendar_of
from shared.operations.callers import Caller
from shared.operations.roster import Filters, Roster, roster_of_one
from shared.rules.budgets import dollars
from shared.rules.cadence import label_of
from shared.rules.days import DAY, Period, midnight
from shared.rules.errors import NotFound
from shared.rules.moments import read_moment
from shared.rules.zones import wall_time, zone
from shared.views.calendar import Explanation, Occurrence
from shared.views.health import health_of

_VERBS = {
    "ran": "Ran",
    "running": "Is running",
    "queued": "Is queued",
    "waiting_for_approval": "Is waiting for approval",
    "failed": "Failed",
    "did_not_run": "Did not run",
    "paused": "Will not run",
    "unknown": "Unknown",
    "upcoming": "Will run",
}
_MINUTE = timedelta(minutes=1)


def why(caller: Caller, schedule_id: str, when: str) -> Explanation:
    """With a time, it answers for that day's nearest occurrence. A deleted routine is answered too.

    `when` is read in the routine's zone, as its label tells the time, or else in the caller's.
    """
    roster = roster_of_one(caller, schedule_id)
    kept_since = roster.now - caller.rt.settings.history
    history = read_history(roster, Filters(schedule_id=schedule_id), kept_since)
    if [life.id for life in history.lives] != [schedule_id]:
        raise NotFound("schedule")
    life = history.lives[0]
    timezone = _zone_of(caller, roster, life)
    day, at = read_moment(when, timezone, now=roster.now)
    period = Period(roster.days, midnight(day, timezone), midnight(day + DAY, timezone))
    found = calendar_of(roster, history, period)
    occurrences, lines = found.occurrences, []
    if not occurrences:
        lines.append(_why_none(life, period, day, timezone))
    elif at:
        occurrences = [min(occurrences, key=lambda each: _distance(each, at))]
        if _distance(occurrences[0], at) >= _MINUTE:
            lines.append(f"It has nothing at {_clock(at, timezone)}. The nearest that day:")
    return Explanation(
        schedule_id=life.id,
        title=life.last.definition.title,
        day=day,
        at=at,
        timezone=timezone,
        lines=lines + [_in_words(each, timezone) for each in occurrences],
        occurrences=occurrences,
        truncated=bool(found.truncated),
    )


def _zone_of(caller: Caller, roster: Roster, life: Life) -> str:
    own = life.last.definition.cadence.zone_name
    return own or local_zone(caller, roster.agents.get(life.last.agent_id), roster.guild) or "UTC"


def _why_none(life: Life, period: Period, day: date, timezone: str) -> str:
    routine, stretch = life.routine, life.stretch_at(period.end - TICK)
    born = routine.created_at if routine else life.stretches[0].since - TICK
    if period.end <= born:
        return f"It did not exist yet. It was made on {_dated(born, timezone)}."
    if period.end <= life.stretches[0].since:
        return "Its timing on that day is no longer kept."
    if period.start >= life.last.until:
        return f"It was deleted on {_dated(life.last.until - TICK, timezone)}."
    label = label_of(stretch.definition.cadence)
    if stretch.definition.cadence.event:
        paused = " It was paused." * bool(stretch.paused)
        return f"No event started a run on {day}.{paused} Its timing: {label}."
    if routine and stretch is life.last and routine.defect:
        return f"It cannot run. {health_of(routine).detail}"
    if stretch.slots_until < min(stretch.until, period.end) or (
        routine and routine.ended and (routine.last_run_at or period.end) < period.start
    ):
        return f"It had ended by {day}. Its timing: {label}."
    if period.start <= stretch.since - TICK:
        verb = "made" if stretch.since - TICK == born else "changed"
        return f"It was {verb} at {_clock(stretch.since, timezone)}, and had no slot left that day."
    return f"Its timing names no time on {day}: {label}."


def _distance(occurrence: Occurrence, at: datetime) -> timedelta:
    return max(occurrence.at - at, at - (occurrence.until or occurrence.at), timedelta())


def _in_words(occurrence: Occurrence, timezone: str) -> str:
    ends = filter(None, (occurrence.at, occurrence.until))
    facts = [_VERBS[occurrence.told_as]]
    if occurrence.late_ms is not None:
        facts.append(
            f"{_length(occurrence.late_ms)} late" if occurrence.late_ms >= 1000 else "on time"
        )
    if occurrence.duration_ms is not None:
        facts.append(f"took {_length(occurrence.duration_ms)}")
        cost = occurrence.cost_usd
        facts.append("cost not measured" if cost is None else f"cost {dollars(cost)}")
    sentences = [
        f"{' to '.join(_clock(end, timezone) for end in ends)}: {', '.join(facts)}.",
        occurrence.detail or occurrence.reason,
        occurrence.run_id and f"({occurrence.run_id})",
    ]
    return " ".join(filter(None, sentences))


def _length(milliseconds: int) -> str:
    minutes, seconds = divmod(milliseconds // 1000, 60)
    parts = zip((*divmod(minutes, 60), seconds), ("h", "min", "s"), strict=True)
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or f"{milliseconds} ms"


def _clock(instant: datetime, timezone: str) -> str:
    return f"{wall_time(instant, zone(timezone)):%H:%M:%S}".removesuffix(":00")


def _dated(instant: datetime, timezone: str) -> str:
    return f"{wall_time(instant, zone(timezone)):%Y-%m-%d at %H:%M}"
