"""The channels that a manifest defines. None is ever deleted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from shared.engine.channel_address import Address
from shared.engine.edits import Edit
from shared.operations.access import operated_guild, visible_guild
from shared.operations.applying.progress import Finding, Progress
from shared.operations.channels import NewChannel, save_channel
from shared.rules.channels import channel_id
from shared.rules.manifest import DeclaredChannel
from shared.store.records.channels import Channel
from shared.store.records.declared import Declared
from shared.views.applying import Difference, Subject


@dataclass(frozen=True)
class _Channel:
    subject: Subject
    declared: DeclaredChannel


def apply_channels(progress: Progress, channels: Sequence[DeclaredChannel]) -> None:
    items = [_Channel(Subject(kind="channel", name=each.name), each) for each in channels]
    progress.each(items, lambda edit, _: partial(_stage_channel, progress, edit))


def _stage_channel(progress: Progress, edit: Edit, item: _Channel) -> list[Finding]:
    """Other agents' output goes to it too, so an address that a person gave is drift."""
    guild, store = visible_guild(progress.caller, progress.guild_id), edit.rt.store
    its_id = channel_id(guild.id, item.declared.name)
    blank = Declared(guild_id=guild.id, id=its_id, name=item.declared.name)
    old, last = store.get(Channel, guild.id, its_id), store.at(Declared, blank.key) or blank
    wanted = progress.prints({"kind": item.declared.kind, "url": item.declared.url})
    if old and not progress.switches.force:
        now = progress.prints({"kind": old.service, "url": Address.of(old, edit.rt.vault).url})
        if now not in (wanted, last.made):
            detail = f"It leads to another address, at {old.host}."
            return [Difference.showing(item.subject, action="drift", id=its_id, detail=detail)]
    saved = save_channel(edit, guild, NewChannel.showing(item.declared))
    if not saved.action and (last.made == wanted or progress.caller.agent_ids is not None):
        return []
    operated_guild(progress.caller, guild.id)
    edit.tx.put(last.but(made=wanted))
    if not saved.action:
        return []
    action, secret = "update" if old else "create", saved.signing_secret
    return [Difference.showing(item.subject, action=action, id=its_id, signing_secret=secret)]
