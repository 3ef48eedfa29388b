"""The overview, the calendar and the totals."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from functions.api.parameters import Filter, Limit
from functions.api.requests import caller
from shared.operations.calendar.reading import calendar
from shared.operations.calendar.why import why
from shared.operations.overview import overview
from shared.operations.roster import Filters
from shared.operations.totals import totals
from shared.views.calendar import Calendar, Explanation
from shared.views.overview import Overview
from shared.views.pages import PAGE
from shared.views.totals import Totals

router = APIGatewayHttpRouter()

_BOUND = "A date, which is included whole, or an instant."
Start = Annotated[str | None, Query(alias="from", max_length=50, description=_BOUND)]
End = Annotated[str | None, Query(max_length=50, description=_BOUND)]
Place = Annotated[str | None, Query(max_length=4000, description="The last page's next_cursor.")]
When = Annotated[str, Query(max_length=100, description="Such as 'friday' or 'yesterday 9am'.")]


@router.get("/api/guilds/<guild_id>/overview", summary="List every routine, soonest first")
def get_overview(
    guild_id: str,
    agent_id: Filter = None,
    schedule_id: Filter = None,
    source: Filter = None,
    status: Filter = None,
    health: Filter = None,
    q: Filter = None,
    cursor: Place = None,
    limit: Limit = PAGE,
) -> Overview:
    filters = Filters(agent_id, schedule_id, source, status, health, q)
    return overview(caller(), guild_id, filters, cursor, min(limit, PAGE))


@router.get("/api/guilds/<guild_id>/calendar", summary="See what ran and what will run")
def get_calendar(
    guild_id: str,
    start: Start = None,
    to: End = None,
    agent_id: Filter = None,
    schedule_id: Filter = None,
    source: Filter = None,
    status: Filter = None,
    health: Filter = None,
    q: Filter = None,
) -> Calendar:
    filters = Filters(agent_id, schedule_id, source, status, health, q)
    return calendar(caller(), guild_id, start, to, filters)


@router.get("/api/schedules/<schedule_id>/why", summary="Ask why a routine did or did not run")
def get_why(schedule_id: str, when: When = "today") -> Explanation:
    return why(caller(), schedule_id, when)


@router.get("/api/guilds/<guild_id>/totals", summary="Add up runs, lateness, usage and cost")
def get_totals(
    guild_id: str,
    start: Start = None,
    to: End = None,
    agent_id: Filter = None,
    schedule_id: Filter = None,
) -> Totals:
    return totals(
        caller(), guild_id, start, to, agent_id=agent_id or None, schedule_id=schedule_id or None
    )
