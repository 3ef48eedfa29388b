"""A channel that is named must exist, and is stored under its own spelling."""

from typing import Any

from shared.operations.vetting import Saving
from shared.rules.channels import channel_id
from shared.rules.english import listed
from shared.rules.errors import Invalid
from shared.store.records.agents import Agent
from shared.store.records.channels import Channel
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition


def vet_routine(saving: Saving[Definition]) -> Definition:
    if not saving.after.deliver_to or not saving.changed("deliver_to"):
        return saving.after
    names = (_proper(saving, "deliver_to", name) for name in saving.after.deliver_to)
    return saving.after.but(deliver_to=tuple(dict.fromkeys(names)))


def vet_agent(saving: Saving[Agent]) -> Agent:
    return saving.after.but(**_vetted(saving, "default_channel"))


def vet_guild(saving: Saving[Guild]) -> Guild:
    return saving.after.but(**_vetted(saving, "notification_channel"))


def _vetted(saving: Saving[Any], field: str) -> dict[str, str]:
    name = getattr(saving.after, field)
    return {field: _proper(saving, field, name)} if name and saving.changed(field) else {}


def _proper(saving: Saving[Any], field: str, given: str) -> str:
    """From its name or its id. One that the same edit is making counts."""
    edit, guild_id = saving.edit, saving.guild.id
    for its_id in (channel_id(guild_id, given), given):
        key = Channel.key_of(guild_id, its_id)
        channel = edit.tx.records.get(key) or edit.rt.store.at(Channel, key)
        if isinstance(channel, Channel):
            return channel.name
    known = sorted(f'"{each.name}"' for each in edit.rt.store.query(Channel, guild_id))
    others = f", or use {listed(known[:10], 'or')}" if known else ""
    detail = f'{field}: There is no channel called "{given}". Add it to the guild first{others}.'
    raise Invalid(detail, code="unknown-channel", field=field)
