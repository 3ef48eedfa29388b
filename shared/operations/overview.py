"""Every routine of a guild, of every source, in one list. Its reads do not grow with its rows."""

import base64
from collections import Counter
from datetime import timedelta

from pydantic import TypeAdapter
from pydantic_core import to_json

from shared.engine.quiet import stretch_of
from shared.engine.snapshot import resolve_options
from shared.operations.allowances import controls_for
from shared.operations.callers import Caller
from shared.operations.overlaps import overlaps_among
from shared.operations.roster import STATUSES, VERDICTS, Filters, Roster, read_roster
from shared.rules.days import DAY
from shared.rules.errors import Invalid
from shared.rules.pace import fires_a_day
from shared.rules.planning import runs_left
from shared.rules.runs import Status
from shared.store.records.agents import Lock
from shared.store.records.guilds import Person
from shared.store.records.routines import OUTCOME_LETTERS, Entry, Routine
from shared.store.records.runs import Run
from shared.store.store import Loaded
from shared.views.health import health_of
from shared.views.heartbeats import Overlap
from shared.views.overview import Cause, LastOutcome, Overview, OverviewTotals, Row
from shared.views.pages import PAGE
from shared.views.schedules import schedule_fields
from shared.views.standing import standing_of

Place = tuple[str, bool, float, str, str]
"""Where a row sorts: by group, those with no next fire last, then by that fire, name and id."""

_MONTH = timedelta(days=30)
_OUTCOMES = {letter: status for status, letter in OUTCOME_LETTERS.items()}


def overview(
    caller: Caller,
    guild_id: str,
    filters: Filters,
    cursor: str | None = None,
    limit: int = PAGE,
    *,
    by_agent: bool = False,
) -> Overview:
    roster = read_roster(caller, guild_id)
    matching = roster.matching(filters)
    places = {_place(roster, entry, by_agent): entry for entry in matching}
    after = _read_cursor(cursor) if cursor else None
    ahead = sorted(place for place in places if not after or place > after)
    return Overview(
        items=rows(caller, roster, [places[place] for place in ahead[:limit]]),
        next_cursor=_cursor(ahead[limit - 1]) if len(ahead) > limit else None,
        totals=_totals(roster, matching),
        now=roster.now,
        unreadable=roster.unreadable,
    )


def rows(caller: Caller, roster: Roster, entries: list[Entry]) -> list[Row]:
    guild_id = roster.guild.id
    locks = [Lock.key_of(guild_id, routine.agent_id) for routine, _ in entries]
    failed = [
        Run.key_of(guild_id, routine.last_run_id)
        for routine, _ in entries
        if routine.last_run_id and (routine.failures or routine.last_status is Status.FAILED)
    ]
    makers = [Person.key_of(guild_id, each.made_by) for _, each in entries if each.made_by]
    loaded = caller.rt.store.load(locks + failed + makers)
    overlaps = overlaps_among(caller.rt, guild_id, _may_overlap(roster, entries), roster.agents)
    return [_row(caller, roster, entry, loaded, overlaps) for entry in entries]


def expected_monthly_cost(roster: Roster, entry: Entry) -> float | None:
    """Its mean cost a run, times the runs of 30 days. None unless both are known."""
    routine, cadence = entry.routine, entry.definition.cadence
    if not routine.priced or routine.defect or roster.status_of(entry) != "active":
        return None
    age = roster.now - routine.created_at
    if cadence.event:
        runs = routine.wakes * (_MONTH / age) if age >= DAY else None
    else:
        runs = (daily := fires_a_day(cadence)) and daily * _MONTH.days / stretch_of(entry)
    if runs and (left := runs_left(cadence, routine.plan)) is not None:
        runs = min(runs, left)
    return round(routine.mean_cost_usd * runs, 8) if runs else None


def _row(
    caller: Caller, roster: Roster, entry: Entry, loaded: Loaded, overlaps: list[Overlap]
) -> Row:
    routine, definition = entry
    guild, agent = roster.guild, roster.agents[routine.agent_id]
    standing = standing_of(entry, guild, agent, loaded.get(Lock, guild.id, agent.id), roster.now)
    cause, maker = _no_next_run(roster, entry), loaded.get(Person, guild.id, definition.made_by)
    unplanned: dict[str, object] = {"next_run_at": None, "next": []} if cause else {}
    return Row(
        **schedule_fields(entry) | standing.fields_of(Row) | unplanned,
        title=definition.title,
        agent=roster.agent_name(agent.id),
        guild_routines_enabled=guild.routines_enabled,
        status=roster.status_of(entry),
        no_next_run=cause,
        waiting_for_agent=routine.waiter_id is not None,
        active_run_id=routine.approval_run_id or routine.active_run_id,
        awaits_approval=routine.approval_run_id is not None,
        queued=routine.queued,
        last_outcome=_last_outcome(routine, loaded),
        recent=[_OUTCOMES[letter] for letter in routine.recent],
        never_run_yet=not routine.wakes,
        maker_left=maker.name if maker and maker.left_at and not routine.ended else None,
        expected_monthly_cost_usd=expected_monthly_cost(roster, entry),
        overlaps=[each for each in overlaps if routine.id in (each.schedule_id, each.heartbeat_id)],
        options=resolve_options(definition, agent, roster.now),
        controls=controls_for(caller, agent, entry, standing.budgets),
    )


def _may_overlap(roster: Roster, entries: list[Entry]) -> list[Entry]:
    """These routines, their agents' heartbeats, and all that one of these heartbeats is beside."""
    ids = {routine.id for routine, _ in entries}
    agent_ids = {routine.agent_id for routine, _ in entries}
    beating = {r.agent_id for r, definition in entries if definition.source == "heartbeat"}
    return [
        entry
        for entry in roster.entries
        if entry.routine.id in ids
        or entry.routine.agent_id in beating
        or (entry.definition.source == "heartbeat" and entry.routine.agent_id in agent_ids)
    ]


def _no_next_run(roster: Roster, entry: Entry) -> Cause | None:
    routine = entry.routine
    if _planned(roster, entry):
        return None
    if routine.ended:
        return Cause(reason="ended", detail="It has ended.")
    if routine.paused == "failures":
        detail = "It paused itself after failing too often in a row. Mend the cause and resume it."
        return Cause(reason="auto-paused", detail=detail)
    if routine.paused:
        return Cause(reason="paused", detail="It is paused.")
    if (health := health_of(routine)).status != "ok":
        return Cause(reason=health.status, detail=health.detail or "")
    if not roster.guild.routines_enabled:
        return Cause(reason="guild-off", detail="The guild's routines are switched off.")
    if roster.status_of(entry) == "held":
        return Cause(reason="breaker", detail="The breaker is pausing it.")
    return Cause(reason="on-event", detail="It runs when its event comes.")


def _planned(roster: Roster, entry: Entry) -> bool:
    """Whether its next fire is one that will start a run, as things stand."""
    routine = entry.routine
    stopped = routine.paused or routine.defect or routine.lack or not roster.guild.routines_enabled
    return bool(routine.plan.next_run_at and not stopped) and roster.status_of(entry) != "held"


def _last_outcome(routine: Routine, loaded: Loaded) -> LastOutcome | None:
    if not routine.last_status:
        return None
    run = loaded.get(Run, routine.guild_id, routine.last_run_id)
    error = run.detail if run and run.status is Status.FAILED else None
    return LastOutcome(status=routine.last_status, reason=routine.last_reason, error=error)


def _totals(roster: Roster, entries: list[Entry]) -> OverviewTotals:
    statuses: Counter[str] = Counter(map(roster.status_of, entries))
    verdicts: Counter[str] = Counter(health_of(routine).status for routine, _ in entries)
    costs = [cost for each in entries if (cost := expected_monthly_cost(roster, each)) is not None]
    return OverviewTotals(
        matching=len(entries),
        unfiltered=len(roster.entries),
        statuses={status: statuses[status] for status in STATUSES},
        health={verdict: verdicts[verdict] for verdict in VERDICTS},
        sources=Counter(sorted(definition.source for _, definition in entries)),
        expected_monthly_cost_usd=round(sum(costs), 8) if costs else None,
    )


def _place(roster: Roster, entry: Entry, by_agent: bool) -> Place:
    at = entry.routine.plan.next_run_at if _planned(roster, entry) else None
    agent = roster.agent_name(entry.routine.agent_id) if by_agent else None
    group = f"{agent.name.casefold()} {agent.id}" if agent else ""
    title = entry.definition.title.casefold()
    return group, not at, at.timestamp() if at else 0, title, entry.routine.id


def _cursor(place: Place) -> str:
    return base64.urlsafe_b64encode(to_json(place)).decode()


def _read_cursor(cursor: str) -> Place:
    try:
        place: Place = TypeAdapter(Place).validate_json(base64.urlsafe_b64decode(cursor))
    except ValueError:
        detail = "cursor: This is not a next_cursor of this list. Start again without it."
        raise Invalid(detail, field="cursor") from None
    return place
