"""Routines and proposals in a line or two, for a model to read."""

from collections.abc import Sequence
from textwrap import shorten

from shared.operations.toolbox.errands import Errand
from shared.rules.channels import channels_for
from shared.rules.english import listed
from shared.rules.zones import wall_time, zone
from shared.store.records.agents import Agent
from shared.store.records.proposals import Proposal
from shared.store.records.routines import Entry
from shared.store.records.runs import Run
from shared.views.runs import RunView, run_views
from shared.views.schedules import Schedule, schedule_view

_MOST_ENDED = 5
_MOST_LISTED = 100


def headline(errand: Errand, routine: Schedule) -> str:
    title = routine.name or routine.description
    return f'"{title}" [{routine.id}]: {routine.label}; {_state(errand, routine)}.'


def in_full(errand: Errand, routine: Schedule, agent: Agent, *, sure_of_zone: bool) -> str:
    sentences = [headline(errand, routine), _destination(errand, routine, agent)]
    if agent.id != errand.agent.id:
        sentences.append(f"It wakes {agent.name}.")
    if not sure_of_zone and _fell_back_to_utc(errand, routine):
        theirs = errand.timezone or "their timezone"
        sentences.append(f"If they named a local time, delete it and make it again with {theirs}.")
    return " ".join(sentences)


def listing(errand: Errand, entries: Sequence[Entry], *, longest: int = 160) -> str:
    """A line for each, with what it last said. Of those that have ended, only the latest few."""
    live = [each for each in entries if not each.routine.ended]
    ended = [each for each in entries if each.routine.ended][-_MOST_ENDED:]
    shown = [schedule_view(each) for each in (live + ended)[:_MOST_LISTED]]
    store, guild_id = errand.caller.rt.store, errand.guild.id
    runs = store.get_many(Run, guild_id, {each.last_run_id for each in shown if each.last_run_id})
    last = {view.schedule_id: view for view in run_views(store, list(runs.values()))}
    agents = store.get_many(Agent, guild_id, {each.agent_id for each in shown if each.agent_id})
    lines = [
        f'- {headline(errand, each)} Tells {agent.name}: "{clip(each.instruction, longest)}" '
        f"{_destination(errand, each, agent)}{_last_run(each, last.get(each.id))}"
        for each in shown
        if (agent := agents.get(each.agent_id or ""))
    ]
    if len(live) > _MOST_LISTED:
        lines.append(f"There are {len(live) - _MOST_LISTED} more. List one agent's at a time.")
    return "\n".join(lines) or "There are no routines."


def proposed(proposal: Proposal) -> str:
    before, after = proposal.before or {}, proposal.after or {}
    what = [str((after or before)["label"])]
    if before and after:
        shown = ("label", "description", "instruction", "paused")
        what = [
            f"{name.replace('label', 'timing')} from {clip(str(before[name]))} "
            f"to {clip(str(after[name]))}"
            for name in shown
            if before[name] != after[name]
        ] or what
    return (
        f"Proposed [{proposal.id}]: {proposal.summary} ({'; '.join(what)}). "
        "Nothing changes until an operator applies it, so tell the person that."
    )


def clip(text: str, width: int = 160) -> str:
    """On one line. Text with no spaces to break at is cut where it must be."""
    short = shorten(text[: 2 * width], width, placeholder="…")
    return short if short != "…" else f"{text.strip()[: width - 1]}…"


def _state(errand: Errand, routine: Schedule) -> str:
    if routine.paused or routine.ended:
        return "ended" if routine.ended else "paused"
    if routine.health.status != "ok":
        return f"will not run ({(routine.health.detail or routine.health.status).rstrip('.')})"
    if not errand.guild.routines_enabled:
        return "held until an operator switches the guild's routines on"
    if not routine.next_run_at:
        return "waits for its event" if routine.event else "will not run"
    name = routine.zone_name or errand.timezone or "UTC"
    wall = wall_time(routine.next_run_at, zone(name))
    return f"next {wall:%a} {wall.day} {wall:%b %Y, %H:%M} ({name})"


def _destination(errand: Errand, routine: Schedule, agent: Agent) -> str:
    places = []
    if routine.post == "new":
        places.append("a new chat each time")
    elif routine.chat_id:
        places.append("this chat" if routine.chat_id == errand.chat_id else "another chat")
    if routine.reply_to is not None:
        here = routine.reply_to == errand.reply_to
        places.append("this conversation" if here else "the conversation that asked for it")
    places += [f'the channel "{name}"' for name in channels_for(routine, agent)]
    if not places or routine.delivery == "silent":
        return "Its output stays on each run in Routines, and is posted nowhere."
    return f"Its output goes to {listed(places)}."


def _fell_back_to_utc(errand: Errand, routine: Schedule) -> bool:
    by_the_clock = routine.cron or routine.rrule or routine.at
    return bool(by_the_clock) and routine.zone_name in (None, "UTC") and errand.timezone != "UTC"


def _last_run(routine: Schedule, run: RunView | None) -> str:
    if not run:
        return ""
    # What an event's run said may repeat a stranger's words, and this reader has tools.
    said = f', saying "{clip(run.output, 300)}"' if run.output and not routine.event else ""
    return f" Last run: {run.status}{f' ({run.reason})' if run.reason else ''}{said}."
