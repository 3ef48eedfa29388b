"""The channels that a manifest defines. None is ever deleted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from shared.engine.edits import Edit
from shared.operations.access import operated_guild, visible_guild
from shared.operations.applying.progress import Finding, Progress
from shared.operations.channels import NewChannel, save_channel
from shared.rules.manifest import DeclaredChannel
from shared.views.applying import Difference, Subject


@dataclass(frozen=True)
class _Channel:
    subject: Subject
    declared: DeclaredChannel


def apply_channels(progress: Progress, channels: Sequence[DeclaredChannel]) -> None:
    def stage(edit: Edit, item: _Channel) -> list[Finding]:
        guild = visible_guild(progress.caller, progress.guild_id)
        saved = save_channel(edit, guild, NewChannel.showing(item.declared))
        if not saved.action:
            return []
        operated_guild(progress.caller, guild.id)
        action = "create" if saved.action == "created" else "update"
        secret = saved.signing_secret
        return [
            Difference.showing(
                item.subject, action=action, id=saved.channel.id, signing_secret=secret
            )
        ]

    items = [_Channel(Subject(kind="channel", name=each.name), each) for each in channels]
    progress.each(items, lambda edit, _: partial(stage, edit))
