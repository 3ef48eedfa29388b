"""The seven promises, held against all that the model saw. Each check yields what broke it."""

import json
import math
from collections import Counter, defaultdict
from itertools import pairwise

from tests.simulation.agents import POLL, REFUSALS
from tests.simulation.model import ASKING, FINISHED, HOLDING, maybe
from tests.simulation.outcomes import is_true
from tests.simulation.weather import END, SETTLED

_LAST_JUDGED = END - 2 * POLL


def judge(sim):
    for promise, checks in _CHECKS.items():
        for check in checks:
            for words in check(sim.model, sim.margin):
                sim.fault(promise, words)


def slots_of(model):
    """How many slots came due on a routine that existed, whatever became of them."""
    return sum(
        False in routine.gone.possible(slot, slot) and timing in routine.timing.possible(slot, slot)
        for routine in model.routines.values()
        for timing, slot in _slots(routine)
    )


def no_slot_has_two_runs(model, margin):
    for runs in _slot_runs(model).values():
        for run, following in pairwise(runs):
            if following.slot <= run.last_slot:
                yield f"Doubled: {run} and {following}."


def a_run_is_of_its_routine_as_it_stood(model, margin):
    for run, routine in _with_routines(model):
        then = run.made_at, run.made_at
        if model.agents[run.agent_id] not in routine.agent.possible(*then):
            yield f"{run} is on an agent that its routine had left."
        if any(c.data["instruction"] not in routine.instruction.possible(*then) for c in run.calls):
            yield f"{run} has an instruction that had been replaced."
        if run.has_slot:
            stood_for = [t.slots(run.slot, run.last_slot) for t in routine.timing.possible(*then)]
            if not any(s[:1] == [run.slot] and len(s) == (run.missed or 1) for s in stood_for):
                yield f"{run} says that it stands for {run.missed or 1}, and the slots differ."


def max_runs_is_kept(model, margin):
    for name, runs in _slot_runs(model).items():
        most = name in model.routines and model.routines[name].max_runs
        if most and sum(bool(run.calls) for run in runs) > most:
            yield f"{name} had more than its {most} runs."


def no_agent_works_twice(model, margin):
    for run in model.runs.values():
        arrived = [call for call in run.calls if call.manner not in REFUSALS]
        if len(arrived) > 1 + len(run.times(ASKING)) and not model.agents[run.agent_id].idempotent:
            yield f"Called twice: {run}."
        if any(call.webhook_id not in (None, _webhook_id(run, call)) for call in run.calls):
            yield f"{run} was sent under another webhook-id."


def _webhook_id(run, call):
    decision = call.data.get("decision")
    return f"{run.id}-{decision['id']}" if decision else run.id


def a_request_makes_one_run(model, margin):
    allowed = Counter(routine.id for routine, _ in model.asked)
    made = Counter(run.schedule_id for run in model.runs.values() if run.trigger == "manual")
    for routine_id in made - allowed:
        yield f"{routine_id} was run now more often than it was asked to."
    answers = defaultdict(set)
    for _, event_id, _, run_ids in model.events:
        if run_ids is not None:
            answers[event_id].add(tuple(run_ids))
    yield from (f"Event {name} got two answers." for name in answers if len(answers[name]) > 1)
    heard = Counter(
        (
            run.schedule_id,
            json.loads(run.calls[0].data["message"].partition(": ")[2])["event"]["id"],
        )
        for run in model.runs.values()
        if run.trigger == "event" and run.calls
    )
    yield from (f"Doubled: {pair} ran twice." for pair, times in heard.items() if times > 1)


def one_run_holds_an_agent(model, margin):
    spans = defaultdict(list)
    for run in model.runs.values():
        spans[run.agent_id] += [(since, until, run) for since, until in run.times(HOLDING)]
    for agent_id, since, until in model.holds:
        if since < until - margin:
            spans[agent_id].append((since, until - margin, "a host's hold"))
    for agent_id, held in spans.items():
        for (_, until, one), (since, _, other) in pairwise(sorted(held, key=lambda s: s[:2])):
            if since < until and not model.agents[agent_id].maybe_gone(since):
                yield f"Overlapping: {one} and {other}."


def no_agent_is_called_for_a_run_that_let_it_go(model, margin):
    for run in model.runs.values():
        # Nothing can stop a call that leaves just as its run is cancelled or reported.
        pushed = run.calls and not model.agents[run.agent_id].pulls
        if pushed and run.status == "failed" and run.calls[-1].at > run.changed_at:
            yield f"Overlapping: the agent was free for others when it was called for {run}."


def queued_runs_keep_their_order(model, margin):
    queued = defaultdict(list)
    for run in model.runs.values():
        if run.steps[0][1] == "queued":
            queued[run.agent_id].append(run)
    for runs in queued.values():
        for run in runs:
            if len(run.steps) < 2 or run.steps[1][1] not in HOLDING:
                continue
            for other in runs:
                left = other.steps[1][0] if len(other.steps) > 1 else math.inf
                kinds = run.trigger, other.trigger
                ahead = kinds == ("manual", "manual") and other.slot < run.slot
                if other.made_at < run.steps[1][0] < left and (
                    ahead or kinds == ("event", "manual")
                ):
                    yield f"{run} went ahead of {other}."


def nothing_is_early(model, margin):
    for run in model.runs.values():
        # By the fastest clock: the machine that finds a routine due may not be the one to claim it.
        if run.has_slot and run.made_at + margin / 2 < run.slot - 1e-6:
            yield f"Early: {run}."


def in_fair_weather_all_is_on_its_second(model, margin):
    calm = [r for r in model.runs.values() if r.has_slot and SETTLED + 5 < r.slot < _LAST_JUDGED]
    for run in calm:
        ahead = sum(
            each.agent_id == run.agent_id and 0 <= run.slot - each.slot < 3 for each in calm
        )
        wait = 0.3 + 0.2 * ahead + POLL * model.agents[run.agent_id].pulls
        if run.reason != "agent-archived" and not (
            run.calls and run.calls[0].at <= run.slot + wait
        ):
            yield f"Late: {run}."


def no_slot_is_lost(model, margin):
    """A slot may go without a run only if a stop or a new timing came before the next run did."""
    slot_runs = _slot_runs(model)
    for routine in model.routines.values():
        runs = slot_runs[routine.id]
        for timing, slot in _slots(routine):
            run = next((run for run in runs if run.last_slot >= slot), None)
            time = slot - margin, max(run.made_at if run else END, slot + margin)
            wanted = routine.timing.possible(*time) == {timing} and not maybe(routine.stops, time)
            counted = sum(
                r.slot < slot and bool(r.started_at or _ended_at(r) > time[0]) for r in runs
            )
            spent = routine.max_runs and counted >= routine.max_runs
            if wanted and not spent and not (run and run.slot <= slot):
                yield f"Lost: slot {slot} of {routine.id}."


def no_accepted_request_is_lost(model, margin):
    for routine, run_id in model.asked:
        if run_id and run_id not in model.runs:
            yield f"Lost: {run_id}, which run now on {routine.id} was answered with."
    first_sent = {}
    for _, event_id, span, _ in model.events:
        first_sent[event_id] = min(first_sent.get(event_id, END), span.begin if span else END)
    for guild, event_id, span, run_ids in model.events:
        if run_ids is None:
            continue
        started = {model.runs[name].schedule_id for name in run_ids if name in model.runs}
        time = first_sent[event_id], span.end
        for routine in model.routines.values():
            listens = routine.guild is guild and routine.timing.writes[0][1] is None
            lasts = not maybe((routine.gone, guild.gone), (time[0], END))
            stops = *routine.stops, *(agent.archived for agent in routine.agent.possible(*time))
            if listens and lasts and not maybe(stops, time) and routine.id not in started:
                yield f"Lost: event {event_id} for {routine.id}."


def every_outcome_is_true(model, margin):
    for run, routine in _with_routines(model):
        if run.status in FINISHED and not is_true(model, run, routine, margin):
            yield f"Nothing that happened explains the outcome of {run}."


def nothing_starts_after_a_stop(model, margin):
    for run, routine in _with_routines(model):
        agent = model.agents[run.agent_id]
        stops = (routine.gone, routine.guild.gone, agent.gone, agent.archived)
        if run.trigger != "manual":
            stops += routine.paused, routine.guild.off
        # Once it has asked for approval it is under way, and finishes.
        asked = min((since for since, _ in run.times(ASKING)), default=math.inf)
        for call in (call for call in run.calls if call.at < asked):
            began = max(
                (at for at, s, _ in run.steps if s == "running" and at <= call.at), default=0
            )
            if any(stop.possible(began, call.at) == {True} for stop in stops):
                yield f"Called after a stop: {run}."
            for span, _, guild, scope in model.breakers:
                waited = span.sure and run.made_at < span.begin and span.end < began
                resumed = any(
                    not value and each.end > span.begin and each.begin < call.at
                    for each, value in routine.paused.writes
                )
                mine = guild is routine.guild and scope in (None, agent)
                if waited and mine and not resumed and run.trigger != "manual":
                    yield f"Called after the breaker: {run}."


def nothing_is_replayed(model, margin):
    for run, routine in _with_routines(model):
        time = run.slot - margin, run.slot + margin
        if run.has_slot and run.calls and {True} in (s.possible(*time) for s in routine.stops):
            yield f"Replayed, though it was stopped at its slot: {run}."


def every_run_ends(model, margin):
    for run in model.runs.values():
        guild = model.agents[run.agent_id].guild
        due = run.made_at < _LAST_JUDGED and True not in guild.gone.possible(END, END)
        if due and _ended_at(run) > max(SETTLED, run.made_at + 5 + POLL):
            yield f"Stuck: {run}."
        if any(status in FINISHED for _, status, _ in run.steps[:-1]):
            yield f"Ended and then changed: {run}."


def a_call_goes_to_its_own_guilds_agent(model, margin):
    for run, routine in _with_routines(model):
        agent = model.agents[run.agent_id]
        if agent.guild is not routine.guild or any(call.url != agent.url for call in run.calls):
            yield f"{run} went to another's agent."
    for guild, event_id, _, run_ids in model.events:
        if any(model.runs[n].guild_id != guild.id for n in run_ids or () if n in model.runs):
            yield f"Event {event_id} started a run in another guild."


def _slots(routine):
    timings = {timing for _, timing in routine.timing.writes if timing}
    return [(timing, slot) for timing in timings for slot in timing.slots(1, _LAST_JUDGED)]


def _slot_runs(model):
    runs = defaultdict(list)
    for run in sorted(model.runs.values(), key=lambda run: run.slot):
        if run.has_slot:
            runs[run.schedule_id].append(run)
    return runs


def _with_routines(model):
    runs = model.runs.values()
    return [
        (run, model.routines[run.schedule_id]) for run in runs if run.schedule_id in model.routines
    ]


def _ended_at(run):
    return run.changed_at if run.status in FINISHED else math.inf


_CHECKS = {
    1: (
        no_slot_has_two_runs,
        a_run_is_of_its_routine_as_it_stood,
        max_runs_is_kept,
        no_agent_works_twice,
        a_request_makes_one_run,
    ),
    2: (
        one_run_holds_an_agent,
        no_agent_is_called_for_a_run_that_let_it_go,
        queued_runs_keep_their_order,
    ),
    3: (nothing_is_early, in_fair_weather_all_is_on_its_second),
    4: (no_slot_is_lost, no_accepted_request_is_lost, every_outcome_is_true),
    5: (nothing_starts_after_a_stop, nothing_is_replayed),
    6: (every_run_ends,),
    7: (a_call_goes_to_its_own_guilds_agent,),
}
