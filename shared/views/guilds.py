"""A guild, its people and their tokens, as callers see them."""

from datetime import datetime

from shared.rules.model import Model
from shared.rules.options import GuildOptions, Role


class GuildView(GuildOptions):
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
