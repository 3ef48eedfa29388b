"""Finding what a model names, and making the change or proposing it."""

import re
from contextlib import suppress
from typing import Any

from pydantic import JsonValue
from pydantic_core import from_json

from shared.operations import proposals, schedules
from shared.operations.toolbox.errands import Errand
from shared.operations.toolbox.specs import Answer, filled
from shared.operations.toolbox.wording import headline, in_full, proposed
from shared.operations.vetting.twins import Twin
from shared.rules.cadence import Cadence
from shared.rules.english import listed
from shared.rules.errors import Invalid, NotFound
from shared.store.records.agents import Agent
from shared.store.records.proposals import Proposal
from shared.store.records.routines import Entry
from shared.views.schedules import Schedule, schedule_view

_GIVE_A_TIMING = 'Give words, such as "every Monday at 9am", or {"cron": "0 9 * * 1"}.'
_MOST_NAMED = 10
_FROM_NOW = re.compile(r"in [\w. ]*(sec|min|hour|hr|day|week)[a-z]*\.?", re.IGNORECASE)
"""Words that mean the same in every zone."""


def add(errand: Errand, agent: Agent, fields: dict[str, Any], *, propose: bool = False) -> Answer:
    given = schedules.NewSchedule.parse(filled(fields))
    try:
        if propose or errand.agent.mutability == "approval":
            return _filed(proposals.propose_create(errand.caller, agent.id, given, errand.chat_id))
        verb, routine = "Created", schedules.create_schedule(errand.caller, agent.id, given)
    except Twin as twin:
        verb, routine = "Nothing was added, since there is already", schedule_view(twin.entry)
    sure = bool(given.zone_name or _FROM_NOW.fullmatch(given.when or ""))
    text = f"{verb} {in_full(errand, routine, agent, sure_of_zone=sure)}"
    return Answer(text=text, schedule_id=routine.id)


def amend(
    errand: Errand, routine: Schedule, fields: dict[str, Any], *, propose: bool = False
) -> Answer:
    """Unless it is proposed, the only change is a pause or a resume."""
    request = errand.caller, str(routine.agent_id), routine.id
    patch = schedules.SchedulePatch.parse(filled(fields))
    if propose or errand.agent.mutability == "approval":
        return _filed(proposals.propose_edit(*request, patch, errand.chat_id))
    routine = schedules.update_schedule(*request, patch)
    verb = "Paused" if routine.paused else "Resumed"
    return Answer(text=f"{verb} {headline(errand, routine)}", schedule_id=routine.id)


def remove(errand: Errand, routine: Schedule, *, propose: bool = False) -> Answer:
    request = errand.caller, str(routine.agent_id), routine.id
    if propose or errand.agent.mutability == "approval":
        return _filed(proposals.propose_delete(*request, errand.chat_id))
    schedules.delete_schedule(*request)
    text = f'Deleted "{routine.name or routine.description}" [{routine.id}]. What it posted stays.'
    return Answer(text=text, schedule_id=routine.id)


def timing_fields(schedule: JsonValue, timezone: str | None) -> dict[str, Any]:
    """A timing as HTTP takes it, from what a model gave as `schedule`."""
    if isinstance(schedule, str):
        schedule = _timing_in(schedule.strip())
    if not isinstance(schedule, dict):
        raise Invalid(f"schedule: {_GIVE_A_TIMING}")
    timing = filled({"timezone": timezone}) | filled(schedule)
    if strange := [name for name in timing if name not in Cadence.model_fields]:
        raise Invalid(f"schedule: A timing has no {strange[0][:40]!r}. {_GIVE_A_TIMING}")
    return timing


def _timing_in(text: str) -> JsonValue:
    """Besides words, models send whole timings as text."""
    if text.startswith("{"):
        with suppress(ValueError):
            timing: JsonValue = from_json(text)
            return timing
    return {"when": text}


def own_routines(errand: Errand) -> list[Entry]:
    """The agent's own, and those that it made for other agents."""
    return [
        entry
        for entry in guild_routines(errand)
        if errand.agent.id in (entry.routine.agent_id, entry.definition.made_through)
    ]


def guild_routines(errand: Errand) -> list[Entry]:
    """Heartbeats and jobs are no agent's to manage."""
    guest = errand.caller.actor.on_behalf_of if errand.guest else None
    return [
        entry
        for entry in schedules.entries_in(errand.caller.rt.store, errand.guild.id)
        if entry.definition.source in ("routine", "trigger")
        and guest in (None, entry.definition.on_behalf_of)
    ]


def routine_named(entries: list[Entry], named: str, lister: str) -> Schedule:
    """By id or by name. A name that an ended routine shares with a live one means the live one."""
    wanted = _plain(named)
    alike = [
        schedule_view(entry)
        for entry in entries
        if wanted
        in (entry.routine.id, _plain(entry.definition.title), _plain(entry.definition.description))
    ]
    alike = [each for each in alike if not each.ended] or alike
    if not alike:
        raise NotFound("routine", f"Call {lister}, and give an id from it.")
    if len(alike) > 1:
        choices = listed([f"{each.id} ({each.label})" for each in alike[:_MOST_NAMED]], "or")
        detail = f"{len(alike)} routines have that name. Ask which, and give its id: {choices}."
        raise Invalid(detail, code="ambiguous")
    return alike[0]


def agent_named(errand: Errand, named: str | None) -> Agent:
    """By id or by name. With none, it is the agent that is calling."""
    wanted = _plain(named or "").removeprefix("@")
    if wanted in ("", errand.agent.id, _plain(errand.agent.name)):
        return errand.agent
    stored = errand.caller.rt.store.query(Agent, errand.guild.id)
    agents = [agent for agent in stored if not agent.deleted and not agent.job]
    alike = [agent for agent in agents if wanted in (agent.id, _plain(agent.name))]
    if not alike:
        names = listed([agent.name for agent in agents[:_MOST_NAMED]], "or")
        raise NotFound("agent", f"Leave agent out to mean yourself, or give one such as {names}.")
    if len(alike) > 1:
        ids = listed([agent.id for agent in alike[:_MOST_NAMED]], "or")
        raise Invalid(f"agent: Several have that name. Give an id: {ids}.", code="ambiguous")
    return alike[0]


def _plain(name: str) -> str:
    return " ".join(name.strip(' \t\n[]"“”').casefold().split())


def _filed(proposal: Proposal) -> Answer:
    return Answer(
        text=proposed(proposal), schedule_id=proposal.schedule_id, proposal_id=proposal.id
    )
