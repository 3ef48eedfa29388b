"""What a routine, its agent and its guild have left to spend today. Nothing here reads."""

from datetime import date, datetime

from shared.engine.notices import quoted
from shared.engine.scenes import Scene
from shared.rules.budgets import AGENT_BUDGET, TRIGGER_BUDGET, Allowance, allowances
from shared.rules.options import Budget
from shared.store.records.agents import Agent, Lock, spent_on
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.records.routines import Definition, Routine


def default_budget(owner: Agent | Definition) -> Budget | None:
    if isinstance(owner, Agent):
        # The agent behind a job is hidden, so nobody could raise its budget.
        return None if owner.job else AGENT_BUDGET
    return TRIGGER_BUDGET if owner.cadence.event else None


def routine_allowances(routine: Routine, definition: Definition, day: date) -> list[Allowance]:
    spend, default = spent_on(day, routine.spend), default_budget(definition)
    return allowances("routine", definition.budget, default, runs=spend.runs, usd=spend.usd)


def agent_allowances(agent: Agent, lock: Lock | None, day: date) -> list[Allowance]:
    spend = spent_on(day, lock.spend if lock else None)
    return allowances("agent", agent.budget, default_budget(agent), runs=spend.runs, usd=spend.usd)


def guild_allowances(guild: Guild, lock: Lock | None, day: date) -> list[Allowance]:
    """The guild's total lags, but is no less than what the agent with this lock has spent."""
    if not guild.budget:
        return []
    total, own = spent_on(day, guild.spend), spent_on(day, lock.spend if lock else None)
    runs, usd = max(total.runs, own.runs), max(total.usd, own.usd)
    return allowances("guild", guild.budget, None, runs=runs, usd=usd)


def allowances_in(scene: Scene, now: datetime) -> list[Allowance]:
    """Every limit that bears on a run here, the narrowest first."""
    day, found = scene.day_of(now), []
    if scene.routine and scene.definition:
        found += routine_allowances(scene.routine, scene.definition, day)
    if scene.agent:
        found += agent_allowances(scene.agent, scene.lock, day)
    if scene.guild:
        found += guild_allowances(scene.guild, scene.lock, day)
    return found


def spent_allowance(scene: Scene, now: datetime) -> Allowance | None:
    return next((each for each in allowances_in(scene, now) if each.state == "spent"), None)


def over_budget(allowance: Allowance) -> str:
    """Why a run does not start, and the cure."""
    return (
        f"The {allowance.scope} has used {allowance.words}. "
        f"Raise the {allowance.scope}'s budget, or wait for midnight in the guild's zone."
    )


def budget_news(allowance: Allowance, owner: str, *, barred: bool) -> News:
    """`owner` is the name of the routine, agent or guild whose budget it is."""
    whose = f"The {allowance.scope} {quoted(owner)}"
    if barred:
        detail = f"Runs are being skipped. {over_budget(allowance)}"
        return News(topic="budget", title=f"{whose} is over its budget", detail=detail)
    detail = "Once that is used up, runs are skipped until midnight in the guild's zone."
    return News(topic="budget-warning", title=f"{whose} has used {allowance.words}", detail=detail)


def budget_key(news: News, allowance: Allowance, owner_id: str, day: date) -> str:
    """Once a day, and again for a limit that has been changed."""
    return f"{news.topic} {owner_id} {day} {allowance.unit} {allowance.limit}"
