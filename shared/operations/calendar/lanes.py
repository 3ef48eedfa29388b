"""A calendar with a lane for each routine. Its counts are whole, however often one fires."""

from shared.operations.calendar.counting import count_days
from shared.operations.calendar.lives import read_history
from shared.operations.calendar.reading import count_tracks, list_tracks, schedule_of, soonest
from shared.operations.calendar.tracks import Track
from shared.operations.callers import Caller
from shared.operations.roster import Filters, read_roster
from shared.rules.days import read_period
from shared.views.calendar import CalendarDay
from shared.views.lanes import Lane, Lanes

_LISTED_A_DAY = 4
"""On average. A busier routine is only counted, and none of its runs is read."""


def lanes(
    caller: Caller, guild_id: str, start: str, end: str, filters: Filters, limit: int
) -> Lanes:
    """The first `limit` routines that have an occurrence, by name. The days count them all."""
    roster = read_roster(caller, guild_id)
    period = read_period(roster.days, start, end, now=roster.now, usual=1)
    history = read_history(roster, filters, period.edges[0])
    tracks, days = count_tracks(roster, history, period, whole_guild=filters.blank)
    drawn = sorted(
        (track for track in tracks if limit and track.demand),
        key=lambda track: (track.life.last.definition.title.casefold(), track.life.id),
    )
    sparse = [track for track in drawn[:limit] if track.demand <= _LISTED_A_DAY * len(days)]
    occurrences, _ = list_tracks(roster, period, sparse)
    return Lanes(
        days=days,
        lanes=[
            Lane(
                schedule=schedule_of(track, 0, False),
                days=_own_days(track),
                occurrences=[each for each in occurrences if each.schedule_id == track.life.id],
            )
            for track in drawn[:limit]
        ],
        sources=sorted({definition.source for _, definition in roster.entries}),
        total=len(drawn),
        next_run_at=soonest(roster, history),
        unreadable=roster.unreadable,
    )


def _own_days(track: Track) -> list[CalendarDay]:
    own = {day: [tally for on, tally in track.tallies if on == day] for day in track.period.dates}
    return count_days(track.period, [track], own, track.roster.kept_since)
