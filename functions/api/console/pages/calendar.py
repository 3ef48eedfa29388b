"""The calendar: a week by routine, a month by day, and one day in full, in the guild's zone."""

from datetime import date, timedelta
from typing import NamedTuple, get_args

from functions.api.console.filtering import at_address, chosen, filters_of, frame
from functions.api.console.responses import render
from functions.api.console.routing import Routes
from functions.api.console.times import local
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.calendar.lanes import lanes
from shared.operations.calendar.reading import calendar
from shared.rules.days import DAY
from shared.views.calendar import CalendarDay, Outcome

routes = Routes()
_STATE = ("period", "date", "show")
_LANES = 25
_MOST_LANES = 800
_LINES_A_DAY = 300
_YEARS_AROUND = 20


class Span(NamedTuple):
    first: date
    last: date
    earlier: date
    later: date


@routes.get()
def page(visit: Visit) -> Reply:
    return frame(visit, "calendar", chosen(visit, *_STATE))


@routes.get("/grid")
def grid(visit: Visit) -> Reply:
    monthly, on = visit.query["period"] == "month", _day_asked_for(visit)
    span = _month_of(on) if monthly else _week_of(on)
    show = min(max(visit.query.whole("show") or _LANES, _LANES), _MOST_LANES)
    first, last, limit = str(span.first), str(span.last), 0 if monthly else show
    found = lanes(visit.caller, visit.guild_id, first, last, filters_of(visit), limit)
    reply = render(
        visit,
        "calendar/grid.html",
        found=found,
        monthly=monthly,
        on=on,
        span=span,
        today=_today(visit),
        zone=_zone(visit),
        next_day=found.next_run_at and local(found.next_run_at, _zone(visit)).date(),
        totals=_counts(*(day for day in found.days if not monthly or day.day.month == on.month)),
        counts=_counts,
        filters=chosen(visit),
        more=2 * show,
    )
    return at_address(visit, reply, "calendar", chosen(visit, *_STATE))


@routes.get("/day")
def day(visit: Visit) -> Reply:
    on, outcome = _day_asked_for(visit), visit.query["outcome"]
    found = calendar(visit.caller, visit.guild_id, str(on), str(on), filters_of(visit))
    counts = _counts(*found.days)
    listed = [each for each in found.occurrences if outcome in ("", each.outcome)]
    return render(
        visit,
        "calendar/day.html",
        on=on,
        zone=_zone(visit),
        counts=counts,
        outcome=outcome,
        occurrences=listed[:_LINES_A_DAY],
        total=counts.get(outcome) or sum(counts.values()),
        schedules={each.id: each for each in found.schedules},
        filters=chosen(visit, "schedule_id"),
    )


def _counts(*days: CalendarDay) -> dict[str, int]:
    """Of the outcomes that there are."""
    sums = {name: sum(getattr(day, name) for day in days) for name in get_args(Outcome)}
    return {name: count for name, count in sums.items() if count}


def _zone(visit: Visit) -> str:
    return visit.guild.timezone or "UTC"


def _today(visit: Visit) -> date:
    return local(visit.now, _zone(visit)).date()


def _day_asked_for(visit: Visit) -> date:
    """Today, for an address that names no day near enough to mean anything."""
    today = _today(visit)
    try:
        asked = date.fromisoformat(visit.query["date"].strip())
    except ValueError:
        return today
    return asked if abs(asked.year - today.year) <= _YEARS_AROUND else today


def _week_of(on: date) -> Span:
    monday = on - on.weekday() * DAY
    return Span(monday, monday + 6 * DAY, monday - 7 * DAY, monday + 7 * DAY)


def _month_of(on: date) -> Span:
    """In whole weeks."""
    first = on.replace(day=1)
    later = (first + timedelta(days=31)).replace(day=1)
    earlier = (first - DAY).replace(day=1)
    return Span(_week_of(first).first, _week_of(later - DAY).last, earlier, later)
