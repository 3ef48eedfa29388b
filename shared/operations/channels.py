"""Channels: the places outside Routines that output and notifications go to."""

from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import JsonValue

from shared.credentials import new_signing_secret
from shared.engine.channel_address import Address
from shared.engine.edits import Edit
from shared.engine.health import recheck
from shared.operations.access import found, operated_guild, visible, visible_guild
from shared.operations.callers import Caller
from shared.operations.editing import change, create
from shared.operations.listing import in_order
from shared.rules.addresses import check_url
from shared.rules.channels import MOST_CHANNELS, Service, channel_id
from shared.rules.errors import Conflict
from shared.rules.ids import guild_of
from shared.rules.model import Model, Name, omitted
from shared.rules.runners import Url
from shared.store.records.channels import Channel
from shared.store.records.guilds import Guild
from shared.views.channels import ChannelView, SavedChannelView, channel_fields, channel_view
from shared.views.pages import PAGE, Page


class NewChannel(Model):
    name: Name
    kind: Service
    url: Url


class ChannelPatch(Model):
    kind: Service = omitted()
    url: Url = omitted()


class Saved(NamedTuple):
    channel: Channel
    action: str | None
    """`created`, `updated`, or None if it was already so."""
    signing_secret: str | None = None
    """A webhook's, if it is new."""

    @property
    def view(self) -> SavedChannelView:
        return SavedChannelView(**channel_fields(self.channel), signing_secret=self.signing_secret)


def create_channel(caller: Caller, guild_id: str, given: NewChannel) -> SavedChannelView:
    def work(edit: Edit) -> SavedChannelView:
        saved = save_channel(edit, operated_guild(caller, guild_id), given)
        if saved.action != "created":
            detail = f'There is a channel called "{saved.channel.name}". Change it, or rename this.'
            raise Conflict(detail, code="name-taken", field="name")
        return saved.view

    return create(caller, guild_id, SavedChannelView, work)


def update_channel(caller: Caller, any_id: str, patch: ChannelPatch) -> SavedChannelView:
    def work(edit: Edit) -> Saved:
        guild, old = operated_channel(caller, any_id)
        url = Address.of(old, edit.rt.vault).url
        given = NewChannel(name=old.name, kind=old.service, url=url).but(**patch.given())
        return save_channel(edit, guild, given)

    return change(caller, guild_of(any_id), work).view


def save_channel(edit: Edit, guild: Guild, given: NewChannel) -> Saved:
    """Stage the channel of this name, new or changed. If it is already so, nothing is written."""
    check_url(given.url, edit.rt.settings.reach, "url")
    vault, its_id = edit.rt.vault, channel_id(guild.id, given.name)
    old = edit.rt.store.get(Channel, guild.id, its_id)
    known = Address.of(old, vault) if old else Address(url="")
    if old and (old.service, known.url) == (given.kind, given.url):
        return Saved(old, None)
    signs = given.kind == "webhook"
    secret = new_signing_secret() if signs and not known.signing_secret else None
    address = Address(url=given.url, signing_secret=known.signing_secret or secret)
    channel = Channel(
        guild_id=guild.id,
        id=its_id,
        version=old.version if old else None,
        name=old.name if old else given.name,
        service=given.kind,
        host=urlsplit(given.url).netloc,
        sealed=address.sealed(its_id, vault),
        created_at=old.created_at if old else edit.now,
        updated_at=edit.now,
    )
    if old:
        summary = f'Changed where the channel "{old.name}" leads'
        edit.log(channel, "updated", summary, before=_described(old), after=_described(channel))
    else:
        _require_room(edit)
        recheck(edit)
        summary = f'Created the channel "{channel.name}"'
        edit.log(channel, "created", summary, after=_described(channel))
    return Saved(edit.tx.put(channel), "updated" if old else "created", secret)


def delete_channel(caller: Caller, any_id: str) -> None:
    """The routines that deliver to it need repair, until it is made again or they are edited."""

    def work(edit: Edit) -> None:
        guild, channel = operated_channel(caller, any_id)
        summary = f'Deleted the channel "{channel.name}"'
        if guild.notification_channel == channel.name:
            edit.tx.put(guild.but(notification_channel=None))
            summary += ", which leaves the guild with no notification channel"
        edit.tx.delete(channel)
        recheck(edit)
        edit.log(channel, "deleted", summary, before=_described(channel))

    change(caller, guild_of(any_id), work)


def list_channels(
    caller: Caller, guild_id: str, cursor: str | None = None, limit: int = PAGE
) -> Page[ChannelView]:
    visible_guild(caller, guild_id)
    channels, cursor = in_order(caller.rt.store, Channel, guild_id, cursor, limit)
    return Page[ChannelView](items=list(map(channel_view, channels)), next_cursor=cursor)


def get_channel(caller: Caller, any_id: str) -> ChannelView:
    channel = visible(caller, Channel, any_id, "channel")
    return channel_view(channel)


def operated_channel(caller: Caller, any_id: str) -> tuple[Guild, Channel]:
    guild, channel = found(caller, Channel, any_id, "channel")
    operated_guild(caller, guild.id)
    return guild, channel


def _require_room(edit: Edit) -> None:
    stored = {channel.key for channel in edit.rt.store.query(Channel, edit.guild_id)}
    if len(stored | {key for key in edit.tx.records if key.kind == Channel.kind}) >= MOST_CHANNELS:
        detail = f"This guild has {MOST_CHANNELS} channels, the most it can. Delete one first."
        raise Conflict(detail, code="limit-reached")


def _described(channel: Channel) -> JsonValue:
    return {"name": channel.name, "kind": channel.service, "host": channel.host}
