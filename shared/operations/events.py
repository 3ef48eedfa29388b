"""Sending an event, trying one out, and reading what became of them."""

import json

from pydantic import JsonValue

from shared.engine.events import receive
from shared.engine.triggers import Hearing, hearings
from shared.operations.access import operated_guild, visible_guild
from shared.operations.callers import Caller
from shared.operations.listing import newest_first
from shared.rules.errors import Invalid
from shared.rules.events import MOST_DEPTH, MOST_QUEUED, RUN_OUTCOMES, Event, EventId, Sample, Why
from shared.store.records.events import Arrival
from shared.views.events import ArrivalView, Started, Tried, TriedTrigger
from shared.views.pages import PAGE, Page

_MOST_EXAMINED = 500
_MOST_QUOTED = 200
_IN_WORDS = {
    None: "It starts a run.",
    Why.NO_TRIGGER: "No routine is triggered by this type of event.",
    Why.CONNECTION: "The trigger listens to another connection.",
    Why.FILTER: "The payload does not match the trigger's filter.",
    Why.PAUSED: "The routine is paused. Events are not kept for it.",
    Why.GUILD_OFF: "The guild's routines are off. Events are not kept for them.",
    Why.AGENT_ARCHIVED: "The routine's agent is archived.",
    Why.ENDED: "The routine has ended.",
    Why.QUEUE_FULL: f"The trigger has {MOST_QUEUED} events waiting for its agent.",
    Why.TOO_DEEP: f"{MOST_DEPTH} runs in a row have each followed another, the most there can be.",
}


class EventTrial(Sample):
    id: EventId | None = None
    """Not looked at. It is here so that a real event can be tried as it is."""


def send_event(caller: Caller, guild_id: str, event: Event) -> Started:
    operated_guild(caller, guild_id)
    if event.type in RUN_OUTCOMES.values() and not event.connection:
        detail = (
            f"type: Routines sends {event.type} itself. Use another type, or name a connection."
        )
        raise Invalid(detail, field="type")
    return Started(runs=receive(caller.rt, guild_id, event))


def try_event(caller: Caller, guild_id: str, sample: Sample) -> Tried:
    """What each trigger of its type would do. Nothing starts, and nothing is listed."""
    visible_guild(caller, guild_id)
    return Tried(triggers=[_tried(hearing) for hearing in hearings(caller.rt, guild_id, sample)])


def list_events(
    caller: Caller,
    guild_id: str,
    *,
    schedule_id: str | None = None,
    reason: Why | None = None,
    cursor: str | None = None,
    limit: int = PAGE,
) -> Page[ArrivalView]:
    """Newest first. With a filter a page may be short, and its cursor goes on from there."""
    visible_guild(caller, guild_id)
    page, cursor = newest_first(
        caller.rt.store,
        Arrival,
        guild_id,
        cursor,
        limit,
        where=lambda each: _is_about(each, schedule_id, reason),
        among=_MOST_EXAMINED if schedule_id or reason else None,
    )
    return Page[ArrivalView](items=[_view(each) for each in page], next_cursor=cursor)


def _is_about(arrival: Arrival, schedule_id: str | None, reason: Why | None) -> bool:
    reasons = [each.reason for each in arrival.triggers if schedule_id in (None, each.schedule_id)]
    if not schedule_id:
        reasons.append(arrival.reason)
    return reason in reasons if reason else bool(reasons)


def _view(arrival: Arrival) -> ArrivalView:
    usual = _IN_WORDS.get(arrival.reason) if arrival.reason else "It was accepted."
    return ArrivalView.showing(arrival, detail=arrival.detail or usual)


def _tried(hearing: Hearing) -> TriedTrigger:
    tried = TriedTrigger(
        schedule_id=hearing.schedule_id,
        name=hearing.definition.title,
        matches=hearing.scene is not None,
        would_run=hearing.why is None,
        reason=hearing.why,
        detail=_IN_WORDS[hearing.why],
    )
    if not (differs := hearing.mismatch):
        return tried
    found = _quoted(differs.found)
    has = "has no such key" if differs.missing else f"has {found}"
    return tried.but(
        detail=f"The filter wants {differs.key} to be {_quoted(differs.expected)}, "
        f"and the payload {has}.",
        key=differs.key,
        expected=differs.expected,
        found=found if found.endswith("…") else differs.found,
    )


def _quoted(value: JsonValue) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MOST_QUOTED else f"{text[:_MOST_QUOTED]}…"
