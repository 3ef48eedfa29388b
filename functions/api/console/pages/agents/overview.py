"""Every agent, and one agent's routines, heartbeat and Memory."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from functions.api.console import times
from functions.api.console.catalogue import t
from functions.api.console.forms import Form
from functions.api.console.listing import agents_of
from functions.api.console.responses import done, render
from functions.api.console.revising import row_of
from functions.api.console.routing import Routes
from functions.api.console.visits import Visit
from functions.api.replies import Reply
from shared.operations.agents import AgentPatch, get_agent, update_agent
from shared.operations.heartbeats import get_heartbeat, set_heartbeat
from shared.operations.memories import NewMemory, get_memory, set_memory
from shared.operations.roster import Roster, read_roster
from shared.operations.schedules import SchedulePatch
from shared.operations.totals import totals_of
from shared.rules.errors import Conflict, NotFound
from shared.rules.model import digest
from shared.store.records.routines import Entry

routes = Routes()
_WEEK = timedelta(days=6)
"""Before today."""


class Workload(NamedTuple):
    routines: int
    paused: int
    flagged: int
    next_run_at: datetime | None


@routes.get()
def every_agent(visit: Visit) -> Reply:
    roster, agents = read_roster(visit.caller, visit.guild_id), agents_of(visit)
    entries: dict[str, list[Entry]] = defaultdict(list)
    for entry in roster.entries:
        entries[entry.routine.agent_id].append(entry)
    today = times.local(visit.now, visit.guild.timezone or "UTC").date()
    week = totals_of(roster, str(today - _WEEK), str(today))
    return render(
        visit,
        "agents/list.html",
        agents=sorted(agents, key=lambda agent: agent.archived),
        workloads={agent.id: _workload(roster, entries[agent.id]) for agent in agents},
        week={each.id: each for each in week.agents},
    )


@routes.get("/<agent_id>")
def routines(visit: Visit, agent_id: str) -> Reply:
    return render(visit, "agents/routines.html", agent=get_agent(visit.caller, agent_id))


@routes.get("/<agent_id>/heartbeat")
def heartbeat(visit: Visit, agent_id: str) -> Reply:
    agent, beat = get_agent(visit.caller, agent_id), None
    with suppress(NotFound):
        beat = get_heartbeat(visit.caller, agent_id)
    row = row_of(visit, beat.id) if beat else None
    return render(visit, "agents/heartbeat.html", agent=agent, beat=beat, row=row)


@routes.post("/<agent_id>/heartbeat")
def beat_half_hourly(visit: Visit, agent_id: str) -> Reply:
    set_heartbeat(visit.caller, agent_id, SchedulePatch.parse({"every": 1800}))
    return done(visit, t("agents.heartbeat.set"))


@routes.get("/<agent_id>/memory")
def memory(visit: Visit, agent_id: str) -> Reply:
    text = get_memory(visit.caller, agent_id).text
    return _memory(visit, agent_id, Form({"text": text, "read": digest(text)}))


@routes.post("/<agent_id>/memory")
def write_memory(visit: Visit, agent_id: str) -> Reply:
    form, stored = visit.form, digest(get_memory(visit.caller, agent_id).text)
    with form.trying():
        if form["read"] != stored:
            form["read"] = stored
            raise Conflict(t("agents.memory.moved"), code="memory-changed")
        set_memory(visit.caller, agent_id, NewMemory.parse({"text": form["text"]}))
        return done(visit, t("agents.memory.saved"), visit.url("agents", agent_id, "memory"))
    return _memory(visit, agent_id, form)


@routes.post("/<agent_id>/memory/<state>")
def switch_memory(visit: Visit, agent_id: str, state: str) -> Reply:
    update_agent(visit.caller, agent_id, AgentPatch(memory_enabled=state == "on"))
    said = t("agents.memory.now_on" if state == "on" else "agents.memory.now_off")
    return done(visit, said, visit.url("agents", agent_id, "memory"))


def _memory(visit: Visit, agent_id: str, form: Form) -> Reply:
    agent, kept = get_agent(visit.caller, agent_id), get_memory(visit.caller, agent_id)
    editing = form.failed or visit.query.flag("edit")
    return render(visit, "agents/memory.html", agent=agent, memory=kept, form=form, editing=editing)


def _workload(roster: Roster, entries: list[Entry]) -> Workload:
    standing = [(entry.routine, roster.status_of(entry)) for entry in entries]
    active = [routine for routine, status in standing if status == "active"]
    return Workload(
        routines=sum(status != "ended" for _, status in standing),
        paused=sum(status in ("paused", "auto-paused") for _, status in standing),
        flagged=sum(bool(routine.defect or routine.lack) for routine in active),
        next_run_at=min(filter(None, (each.plan.next_run_at for each in active)), default=None),
    )
