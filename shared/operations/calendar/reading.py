"""A guild's calendar. It reads the runs that it lists and no others."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime

from shared.engine.health import shown_defect
from shared.engine.tallies import tallies_on
from shared.operations.calendar.counting import count_days
from shared.operations.calendar.earlier import MOST_LOOKUPS, runs_just_before
from shared.operations.calendar.explaining import Telling
from shared.operations.calendar.lives import History, Life, read_history
from shared.operations.calendar.tracks import MOST_A_ROUTINE, Track
from shared.operations.callers import Caller
from shared.operations.roster import Filters, Roster, read_roster
from shared.rules.cadence import label_of
from shared.rules.days import DAY, Period, read_period
from shared.rules.ids import instant_in
from shared.store.records.agents import Waiter
from shared.store.records.runs import Run
from shared.store.records.tallies import Tally
from shared.views.calendar import Calendar, CalendarDay, CalendarSchedule, Occurrence

MOST_OCCURRENCES = 2000
_USUAL_DAYS = 7


def calendar(
    caller: Caller, guild_id: str, start: str | None, end: str | None, filters: Filters
) -> Calendar:
    roster = read_roster(caller, guild_id)
    period = read_period(roster.days, start, end, now=roster.now, usual=_USUAL_DAYS)
    history = read_history(roster, filters, period.edges[0])
    return calendar_of(roster, history, period, whole_guild=filters.blank)


def calendar_of(
    roster: Roster, history: History, period: Period, *, whole_guild: bool = False
) -> Calendar:
    tracks, days = count_tracks(roster, history, period, whole_guild=whole_guild)
    occurrences, schedules = list_tracks(roster, period, tracks)
    routines = [life.routine for life in history.lives if life.routine]
    return Calendar(
        start=period.start,
        end=period.end,
        now=roster.now,
        timezone=roster.guild.timezone or "UTC",
        occurrences=sorted(occurrences, key=lambda each: (each.at, each.schedule_id)),
        days=days,
        truncated=[schedule.id for schedule in schedules if schedule.truncated],
        schedules=schedules,
        never_runs=[routine.id for routine in routines if shown_defect(routine)],
        next_run_at=soonest(roster, history),
        unreadable=roster.unreadable,
    )


def count_tracks(
    roster: Roster, history: History, period: Period, *, whole_guild: bool
) -> tuple[list[Track], list[CalendarDay]]:
    """For the whole guild, the days also count the routines that have since been forgotten."""
    tracks = {life.id: Track(roster, history, period, life) for life in history.lives}
    _add_runs_in_flight(roster, period, tracks)
    tallies = _add_tallies(roster, period, tracks, whole_guild)
    return list(tracks.values()), count_days(period, tracks.values(), tallies, roster.kept_since)


def soonest(roster: Roster, history: History) -> datetime | None:
    routines = [life.routine for life in history.lives if life.routine]
    planned = [r.plan.next_run_at for r in routines if not (r.paused or r.defect or r.lack)]
    return min(filter(None, planned), default=None) if roster.guild.routines_enabled else None


def fair_shares(demands: Sequence[int], most: int) -> list[int]:
    """Each gets what it asks for or an equal part of the rest, whichever is less."""
    shares = [0] * len(demands)
    for served, index in enumerate(sorted(range(len(demands)), key=demands.__getitem__)):
        shares[index] = min(demands[index], -(-most // (len(demands) - served)))
        most -= shares[index]
    return shares


def _add_runs_in_flight(roster: Roster, period: Period, tracks: dict[str, Track]) -> None:
    """Read before the counts, so that a run which ends meanwhile is not taken for a gap."""
    routines = [track.life.routine for track in tracks.values() if track.life.routine]
    ids = [name for r in routines for name in (r.active_run_id, r.approval_run_id) if name]
    ids += _queued_run_ids(roster, period, [tracks[r.id].life for r in routines if r.queued])
    for run in roster.rt.store.get_many(Run, roster.guild.id, ids).values():
        track = tracks.get(run.schedule_id or "")
        if track and run.trigger.unattended and not run.status.finished:
            track.in_flight.append(run)


def _queued_run_ids(roster: Roster, period: Period, lives: list[Life]) -> list[str]:
    """The oldest of the period that wait for these routines' agents."""
    agent_ids = {stretch.agent_id for life in lives for stretch in life.stretches}
    waiters = roster.rt.store.query(Waiter, roster.guild.id) if lives else []
    ids = (w.run_id for w in waiters if w.run_id and w.id.partition("#")[0] in agent_ids)
    within = (each for each in ids if period.edges[0] <= instant_in(each) < period.edges[-1])
    return sorted(within)[:MOST_OCCURRENCES]


def _add_tallies(
    roster: Roster, period: Period, tracks: dict[str, Track], whole_guild: bool
) -> dict[date, list[Tally]]:
    margins = [period.dates[0] - DAY, period.dates[-1] + DAY] * _has_windows(tracks.values())
    stored = tallies_on(roster.rt, roster.guild, sorted(period.dates + margins))
    for day in margins:
        for tally in stored[day]:
            if tally.unforeseen and (track := tracks.get(tally.schedule_id or "")):
                track.margins.append((day, tally))
    counted: dict[date, list[Tally]] = {day: [] for day in period.dates}
    for day, kept in counted.items():
        for tally in stored[day]:
            if track := tracks.get(tally.schedule_id or ""):
                track.tallies.append((day, tally))
            if track or whole_guild:
                kept.append(tally)
    return counted


def _has_windows(tracks: Iterable[Track]) -> bool:
    return any(each.definition.cadence.window for t in tracks for each in t.life.stretches)


def list_tracks(
    roster: Roster, period: Period, tracks: list[Track]
) -> tuple[list[Occurrence], list[CalendarSchedule]]:
    rt, guild_id = roster.rt, roster.guild.id
    if len(crowded := [track for track in tracks if track.overflows]) > MOST_LOOKUPS:
        for track in crowded:
            track.may_look_up = False
    shares = fair_shares([min(track.demand, MOST_A_ROUTINE) for track in tracks], MOST_OCCURRENCES)
    # One more than its share shows whether a routine is cut short.
    marks = [track.marks(share + 1) for track, share in zip(tracks, shares, strict=True)]
    listed = [found[:share] for found, share in zip(marks, shares, strict=True)]
    run_ids = (mark.run_id for found in listed for mark in found if mark.run_id)
    stored = rt.store.get_many(Run, guild_id, run_ids)
    runs = {name: run for name, run in stored.items() if not run.expired(roster.now)}
    tellings = [Telling(track, found, runs) for track, found in zip(tracks, listed, strict=True)]
    puzzled = [telling.track.life for telling in tellings if telling.needs_earlier_run]
    earlier = runs_just_before(roster, puzzled, period.start)
    occurrences: list[Occurrence] = []
    schedules: list[CalendarSchedule] = []
    for telling, found in zip(tellings, marks, strict=True):
        told = list(telling.occurrences(earlier.get(telling.track.life.id)))
        occurrences += told
        cut = len(found) > len(telling.marks) or not telling.track.may_look_up
        if found or cut:
            schedules.append(schedule_of(telling.track, len(told), cut))
    return occurrences, schedules


def schedule_of(track: Track, shown: int, truncated: bool) -> CalendarSchedule:
    last = track.life.last
    return CalendarSchedule(
        id=track.life.id,
        title=last.definition.title,
        source=last.definition.source,
        label=label_of(last.definition.cadence),
        agent=track.roster.agent_name(last.agent_id),
        deleted=track.life.routine is None,
        shown=shown,
        truncated=truncated,
    )
