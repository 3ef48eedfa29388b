"""Each day's occurrences by outcome, from the stored counts and the timings alone."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from itertools import compress

from shared.operations.calendar.tracks import Track
from shared.rules.days import Period
from shared.store.records.tallies import Tally
from shared.views.calendar import CalendarDay

_WITHOUT_RUN = "without_run"


def count_days(
    period: Period, tracks: Iterable[Track], tallies: dict[date, list[Tally]], kept_since: datetime
) -> list[CalendarDay]:
    """A past slot with no run counted did not run. Before `kept_since`, nobody can say why."""
    counts = {day: _finished(tallies[day]) for day in period.dates}
    for track in tracks:
        _add(counts, period, track)
    ends = dict(zip(period.piece_days, period.edges[1:], strict=True))
    for day, count in counts.items():
        without_run = count.pop(_WITHOUT_RUN, 0)
        count["unknown" if ends[day] <= kept_since else "did_not_run"] += without_run
    return [CalendarDay(day=day, **count) for day, count in counts.items()]


def _finished(tallies: list[Tally]) -> Counter[str]:
    return Counter(
        ran=sum(each.slots_succeeded + each.events_succeeded for each in tallies),
        failed=sum(each.slots_failed + each.events_failed for each in tallies),
        did_not_run=sum(each.slots_not_run + each.events_not_run for each in tallies),
    )


def _add(counts: dict[date, Counter[str]], period: Period, track: Track) -> None:
    past = dict.fromkeys(period.piece_days, 0)
    for tense, pieces in track.slots.items():
        for day, slots in compress(zip(period.piece_days, pieces, strict=True), pieces):
            if tense == "past":
                past[day] += slots
            elif day in counts:
                counts[day][tense] += slots
    for day, tally in track.tallies:
        at_random = max(0, len(tally.unforeseen) - tally.event_runs) if tally.unforeseen else 0
        past[day] -= tally.slot_runs - at_random
    for run in track.in_flight:
        if run.day in counts:
            counts[run.day]["running"] += 1
            past[run.day] -= run.trigger.has_slot
    for day, slots in past.items():
        if slots > 0 and day in counts:
            counts[day][_WITHOUT_RUN] += slots
    for band in track.bands:
        if (day := period.days.day_of(band.at)) in counts:
            counts[day][_WITHOUT_RUN if band.tense == "past" else band.tense] += 1
