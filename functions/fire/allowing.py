"""The last look at whether a model or a target may be called: the lists change after a save."""

from shared.engine.closing import Result
from shared.engine.leases import Wake
from shared.engine.reaching import obstacle, unlisted
from shared.rules.runners import Runner
from shared.rules.runs import Reason, Status


def refusal(wake: Wake, runner: Runner) -> Result | None:
    guild, model = wake.scene.guild, wake.run.model
    problem = obstacle(guild, runner, model) if guild else None
    problem = problem or unlisted(wake.scene.rt.settings, runner, model)
    return Result(Status.FAILED, Reason.NEEDS_REPAIR, problem) if problem else None
