"""A routine needs the channels that its output goes to. It is never sent anywhere else."""

from collections.abc import Iterator

from shared.engine.needs import Need
from shared.rules.channels import channel_id, channels_for
from shared.store.records.agents import Agent
from shared.store.records.channels import Channel
from shared.store.records.guilds import Guild
from shared.store.records.routines import Definition


def needs(guild: Guild, agent: Agent, definition: Definition) -> Iterator[Need]:
    field = "its deliver_to" if definition.deliver_to else "its agent's default_channel"
    for name in channels_for(definition, agent):
        detail = f'Its channel "{name}" has been deleted. Add it again, or change {field}.'
        yield Need(detail, Channel, channel_id(guild.id, name))
