"""Models and targets that the deployment, or the guild, does not allow."""

from shared.engine.reaching import mismatched, ungranted, unlisted
from shared.operations.vetting import Saving
from shared.rules.errors import Forbidden, Invalid
from shared.store.records.agents import Agent
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition


def vet_guild(saving: Saving[Guild]) -> Guild:
    if saving.before and saving.changed("allowed_targets") and saving.caller.role != "admin":
        raise Forbidden("Only an admin can change allowed_targets. Use the admin token.")
    return saving.after


def vet_agent(saving: Saving[Agent]) -> Agent:
    agent, settings = saving.after, saving.edit.rt.settings
    if saving.changed("runner"):
        _refuse("runner", unlisted(settings, agent.runner) or ungranted(saving.guild, agent.runner))
    if agent.model and (saving.changed("runner") or saving.changed("model")):
        problem = mismatched(agent.runner, agent.model)
        _refuse("model", problem or unlisted(settings, agent.runner, agent.model))
    return agent


def vet_routine(saving: Saving[Definition]) -> Definition:
    model, agent = saving.after.model, saving.agent
    if model and agent and (saving.changed("model") or "agent_id" in saving.given):
        problem = mismatched(agent.runner, model)
        _refuse("model", problem or unlisted(saving.edit.rt.settings, agent.runner, model))
    return saving.after


def _refuse(field: str, problem: str | None) -> None:
    if problem:
        raise Invalid(f"{field}: {problem}", code="not-allowed", field=field)
