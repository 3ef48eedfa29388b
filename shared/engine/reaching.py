"""Why an agent's model or target may not be called. The same words at save and at a run."""

from fnmatch import fnmatchcase

from shared.rules.runners import ModelRunner, Runner, TargetRunner, split_model
from shared.settings import Settings
from shared.store.records.guilds import Guild


def unlisted(settings: Settings, runner: Runner, model: str | None = None) -> str | None:
    """What the deployment does not allow. `model` stands in place of the runner's own."""
    if isinstance(runner, TargetRunner):
        if settings.is_own_function(runner.arn):
            return "This is one of Routines' own functions. Give the ARN of an agent."
        if not settings.allows_target(runner.arn):
            return _not_on("AllowedTargets", "ROUTINES_ALLOWED_TARGETS", runner.arn, settings)
    if isinstance(runner, ModelRunner) and runner.provider == "bedrock":
        name = split_model(model or runner.model)[1]
        if not settings.allows_model(name):
            return _not_on("AllowedModels", "ROUTINES_ALLOWED_MODELS", name, settings)
    return None


def ungranted(guild: Guild, runner: Runner) -> str | None:
    if not isinstance(runner, TargetRunner):
        return None
    if any(fnmatchcase(runner.arn, pattern) for pattern in guild.allowed_targets):
        return None
    return f"This guild may not call {runner.arn}. Ask an admin to add it to its allowed_targets."


def mismatched(runner: Runner, model: str | None) -> str | None:
    """The runner's key and address are for one provider, and are never used for another."""
    if not model or not isinstance(runner, ModelRunner):
        return None
    provider, name = split_model(model)
    if name and provider in (None, runner.provider or "openai"):
        return None
    theirs = runner.provider or "its base_url"
    return f"The agent's runner cannot reach {model}. Choose a model of {theirs}."


def keyless(runner: Runner) -> str | None:
    if not isinstance(runner, ModelRunner) or runner.provider == "bedrock":
        return None
    if runner.api_key or runner.base_url:
        return None
    return f"The agent has no key for {runner.provider}. Give its runner an api_key."


def obstacle(guild: Guild, runner: Runner, model: str | None) -> str | None:
    """All but what the deployment decides."""
    return ungranted(guild, runner) or mismatched(runner, model) or keyless(runner)


def _not_on(parameter: str, variable: str, name: str, settings: Settings) -> str:
    where = f"the stack's parameter {parameter}"
    if not settings.stack:
        where = f"{variable} (on AWS, {where})"
    return f"This deployment does not allow {name}. Add it to {where}."
