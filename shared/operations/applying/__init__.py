"""Bringing a guild in line with a manifest."""

from typing import Self

from pydantic import model_validator

from shared.operations.access import require_operator, visible_guild
from shared.operations.applying.agents import apply_agents
from shared.operations.applying.automations import apply_automations
from shared.operations.applying.channels import apply_channels
from shared.operations.applying.notices import notices_for
from shared.operations.applying.progress import Progress, Switches
from shared.operations.applying.texts import apply_texts
from shared.operations.bulk import rehearsing
from shared.operations.callers import Caller
from shared.operations.uploads import UploadIds, joined
from shared.rules.errors import Conflict, Invalid, Refusal
from shared.rules.manifest import Manifest
from shared.views.applying import Applied, Difference, Remark

_MOST_PROBLEMS = 100


class Apply(Switches):
    manifest: Manifest | None = None
    uploads: UploadIds = ()
    """The parts of a manifest that is too large for one request."""

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.manifest is None) == (not self.uploads):
            raise ValueError("Give either a manifest or its uploads")
        return self


def apply_manifest(caller: Caller, guild_id: str, asked: Apply) -> Applied:
    """All of it is rehearsed first, and nothing is written if any of it is refused or has drifted.

    The writes take several transactions. If they are cut short, applying again finishes them.
    """
    visible_guild(caller, guild_id)
    require_operator(caller)
    manifest = asked.manifest or Manifest.parse(joined(caller, guild_id, asked.uploads))
    understudy, table = rehearsing(caller)
    progress = _applied(Progress(understudy, guild_id, asked, rehearsal=True), manifest)
    if progress.problems:
        raise _refused(progress.problems)
    if progress.drift and not asked.dry_run:
        raise _drifted(progress.drift)
    notices = progress.notices + notices_for(progress, manifest)
    if asked.dry_run:
        changes = [_never_made(difference) for difference in progress.changes]
    else:
        progress = _for_real(caller, progress, manifest) if table.wrote else progress
        changes = progress.changes
    return Applied(
        dry_run=asked.dry_run, changes=changes, unchanged=progress.unchanged, notices=notices
    )


def _applied(progress: Progress, manifest: Manifest) -> Progress:
    apply_channels(progress, manifest.channels)
    apply_agents(progress, manifest)
    agents = [agent for agent in manifest.agents if agent.name in progress.agent_ids]
    apply_texts(progress, agents)
    apply_automations(progress, agents)
    return progress


def _for_real(caller: Caller, rehearsed: Progress, manifest: Manifest) -> Progress:
    """Only an edit made since the rehearsal, or an outage, can stop this."""
    progress = Progress(caller, rehearsed.guild_id, rehearsed.switches, rehearsal=False)
    progress.served = rehearsed.served
    try:
        _applied(progress, manifest)
    except Refusal as refusal:
        detail = f"The apply stopped partway, and applying again finishes it: {refusal.detail}"
        refusal.detail = detail
        raise
    return progress


def _never_made(difference: Difference) -> Difference:
    made_up = difference.action == "create"
    return difference.but(id=None if made_up else difference.id, signing_secret=None)


def _refused(problems: list[Remark]) -> Invalid:
    first = problems[0]
    return Invalid(
        f'Nothing was changed. The {first.kind} "{first.name}": {first.detail}',
        code="bad-manifest",
        problems=problems[:_MOST_PROBLEMS],
    )


def _drifted(drift: list[Difference]) -> Conflict:
    return Conflict(
        f'Nothing was changed. The {drift[0].kind} "{drift[0].name}" was changed by hand. '
        "Put the same change in its file, or apply with force to overwrite this drift.",
        code="drift",
        changes=drift,
    )
