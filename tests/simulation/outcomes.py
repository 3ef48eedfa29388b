"""Whether the reason that a run ended with is what really happened to it."""

from tests.simulation.agents import REFUSALS, SUCCESSES
from tests.simulation.model import ASKING, maybe


def is_true(model, run, routine, margin):
    agent = model.agents[run.agent_id]
    if run.status == "succeeded":
        return any(call.manner in SUCCESSES for call in run.calls) and run.output == run.id[-10:]
    if run.status == "failed":
        return _failed_truly(model, run, agent)
    time = min(run.slot, run.made_at) - margin, run.changed_at
    stops = {
        "paused": [routine.paused],
        "guild-off": [routine.guild.off],
        "deleted": [routine.gone, agent.gone, routine.guild.gone],
        "agent-archived": [agent.archived],
    }
    others = {
        "cancelled": lambda: run.id in model.cancelled,
        "paused": lambda: _maybe_halted(model, agent, *time),
        "awaiting-approval": lambda: _asking(model, routine, run.changed_at),
    }
    return maybe(stops.get(run.reason, ()), time) or others.get(run.reason, bool)()


def _failed_truly(model, run, agent):
    manners = [call.manner for call in run.calls]
    tried_enough = len(manners) >= 3 or _out_of_time(run)
    starters = [process for _, status, process in run.steps if status == "running"]
    interrupted = any(each.hindered or each.dies_at <= run.changed_at for each in starters)
    unheard = any(who is agent and at >= run.made_at for who, at in model.lost_fetches)
    match run.reason:
        case "agent-error":
            return "500" in manners
        case "unreachable" | "overloaded":
            return unheard or (manners[-1:] != [] and manners[-1] in REFUSALS and tried_enough)
        case "outcome-unknown" if agent.idempotent and not tried_enough:
            return agent.maybe_gone(run.changed_at)
        case "outcome-unknown":
            return interrupted or unheard or bool({"504", "hangs up"} & set(manners))
        case "time-limit":
            return _out_of_time(run)
    return False


def _out_of_time(run):
    """Whether too little of its time limit was left for another attempt."""
    asked = max((since for since, _ in run.times(ASKING)), default=-1)
    began = min(since for since, _ in run.times({"running"}) if since > asked)
    frozen = any(process.hindered for _, _, process in run.steps)
    return frozen or run.changed_at > began + run.time_limit - 20


def _maybe_halted(model, agent, since, until):
    return any(
        guild is agent.guild and scope in (None, agent) and span.begin <= until and done_by >= since
        for span, done_by, guild, scope in model.breakers
    )


def _asking(model, routine, at):
    runs = (run for run in model.runs.values() if run.schedule_id == routine.id)
    return any(since <= at <= until for run in runs for since, until in run.times(ASKING))
