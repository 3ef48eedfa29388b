"""A guild, its people and their tokens, as callers see them."""

from datetime import datetime
from typing import Literal

from shared.rules.model import Model
from shared.rules.options import GuildOptions, Role
from shared.settings import Settings
from shared.store.records.guilds import Guild

_CURE = "Add a channel, and name it in the guild's notification_channel."
_NOBODY = f"This guild has no notification channel, so a failure reaches nobody. {_CURE}"
_EMAIL_ALONE = (
    "This guild has no notification channel, so its attention items go only to the stack's "
    f"alarm email, if someone has subscribed to it. {_CURE}"
)


class Notified(Model):
    """Who hears of a guild's attention items."""

    notifies: Literal["channel", "alarm_email", "nobody"]
    warnings: list[str]


class GuildView(GuildOptions, Notified):
    id: str
    name: str
    sample: bool
    created_at: datetime


class PersonView(Model):
    id: str
    name: str
    role: Role
    agent_ids: tuple[str, ...] | None
    timezone: str | None
    created_at: datetime
    left_at: datetime | None


class TokenView(Model):
    id: str
    person_id: str
    name: str
    role: Role
    agent_id: str | None
    agent_ids: tuple[str, ...] | None
    created_at: datetime


class NewTokenView(TokenView):
    token: str


class CallerView(Model):
    name: str
    role: Role
    guild_id: str | None
    person_id: str | None
    agent_id: str | None
    agent_ids: tuple[str, ...] | None


def notified(guild: Guild, settings: Settings) -> Notified:
    if guild.notification_channel:
        return Notified(notifies="channel", warnings=[])
    if settings.attention_topic:
        return Notified(notifies="alarm_email", warnings=[_EMAIL_ALONE])
    return Notified(notifies="nobody", warnings=[_NOBODY])


def guild_view(guild: Guild, settings: Settings) -> GuildView:
    return GuildView.showing(guild, **dict(notified(guild, settings)))
