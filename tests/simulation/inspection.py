"""What an operator sees through the API once the storm is over."""

import math
from collections import Counter

from tests.simulation.cloud import instant
from tests.simulation.model import FINISHED, Span, Timing, seconds
from tests.simulation.weather import END, SETTLED, STORM
from tests.support.clock import iso


def inspect_settled(sim):
    """Each setting must have a value that it may have. From then on the model is sure of it."""
    model = sim.model
    model.spread_stops()
    for guild in model.guilds:
        status, shown = sim.cloud.request("GET", f"/api/guilds/{guild.id}")
        _settle(sim, guild.id, guild.gone, status == 404)
        if status == 404:
            continue
        _settle(sim, guild.id, guild.off, not shown["routines_enabled"])
        rows = {row["id"]: row for row in _get(sim, f"/api/guilds/{guild.id}/schedules")}
        for routine in model.routines.values():
            if routine.guild is guild:
                _inspect_routine(sim, routine, rows.pop(routine.id, None))
        for stray in rows:
            sim.fault(1, f"{stray} exists, and nobody was told that it was made.")


def _inspect_routine(sim, routine, row):
    _settle(sim, routine.id, routine.gone, row is None)
    if row:
        # The breaker leaves a routine that has ended as it is.
        if not routine.may_end:
            _settle(sim, routine.id, routine.paused, row["paused"])
        _settle(sim, routine.id, routine.agent, sim.model.agents[row["agent_id"]])
        _settle(sim, routine.id, routine.timing, sim.people.timings[row["description"]])
        _settle(sim, routine.id, routine.instruction, row["instruction"])
        routine.path = f"/api/agents/{row['agent_id']}/schedules"


def _settle(sim, name, setting, shown):
    now = sim.scheduler.now
    if shown not in (possible := setting.possible(now, now)):
        sim.fault(4, f"{name} shows {shown}, and the requests allow only {possible}.")
    setting.writes = [
        (span._replace(end=min(span.end, now - 1)), value) for span, value in setting.writes
    ]
    setting.set(Span(now, now), shown)


def ask_at_short_notice(sim):
    """One-offs that no pass has read ahead. They too must be on their second."""
    while sim.scheduler.now < END - 140:
        sim.scheduler.sleep(sim.rng.uniform(1, 120))
        agent = sim.rng.choice(list(sim.model.agents.values()))
        at = math.ceil(sim.scheduler.now + sim.rng.choice((1.5, 10, 50, 97)))
        if at < END - 5 and not agent.pulls and agent.gone.possible(SETTLED, END) == {False}:
            sim.people.add_routine(agent, Timing(at))


def inspect_at_end(sim):
    for key, due in sim.cloud.table.stored.due_index.items():
        if due / 1000 < instant(sim.scheduler.now - 100).timestamp():
            sim.fault(6, f"{key} is still due.")
    for routine in sim.model.routines.values():
        if not any(True in stop.possible(END, END) for stop in (routine.gone, routine.guild.gone)):
            runs = [run for run in sim.model.runs.values() if run.schedule_id == routine.id]
            _inspect_controls(sim, routine, runs)
            _inspect_calendar(sim, routine, runs)


def _inspect_controls(sim, routine, runs):
    asked_at = sim.scheduler.now
    run_now = _get(sim, f"{routine.path}/{routine.id}/controls")["controls"]["run_now"]
    idle = all(run.status in FINISHED and run.changed_at < asked_at for run in runs)
    if idle and run_now["code"] == "already-running" and asked_at % 300 < 295:
        sim.fault(6, f"{routine.id} has no run in flight, and says: {run_now['reason']}")


def _inspect_calendar(sim, routine, runs):
    """Every slot that the routine surely had is there, with its run or a reason."""
    span = f"from={iso(instant(0))}&to={iso(instant(STORM))}&schedule_id={routine.id}"
    calendar = _get(sim, f"/api/guilds/{routine.guild.id}/calendar?{span}")
    shown = {seconds(each["at"]): each for each in calendar["occurrences"]}
    if routine.max_runs:
        return
    made, margin = routine.gone.writes[1][0].end, sim.margin
    for timing in {timing for _, timing in routine.timing.writes if timing}:
        for slot in timing.slots(made + margin, STORM - 1):
            if routine.timing.possible(slot - margin, slot + margin) != {timing}:
                continue
            each = shown.get(slot)
            if not each or each["outcome"] == "unknown" or not (each["run_id"] or each["reason"]):
                sim.fault(4, f"The calendar has {each} for slot {slot} of {routine.id}.")
    shown_runs = Counter(each["run_id"] for each in shown.values())
    for run in runs:
        if run.has_slot and run.slot < STORM and not shown_runs[run.id]:
            sim.fault(4, f"The calendar leaves out {run}.")


def _get(sim, path):
    status, answer = sim.cloud.request("GET", path)
    assert status == 200, (path, answer)
    return answer
