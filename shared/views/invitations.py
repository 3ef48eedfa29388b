"""Invitations, and what people leave behind, as callers see them."""

from datetime import datetime

from shared.rules.model import Model
from shared.rules.options import Role


class InvitationView(Model):
    id: str
    guild_id: str
    person_id: str
    name: str
    role: Role
    invited_by: str
    created_at: datetime
    expires_at: datetime


class NewInvitationView(InvitationView):
    url: str


class Welcome(InvitationView):
    """As the holder of the link sees it."""

    guild_name: str


class LeftBehind(Model):
    schedule_id: str
    agent_id: str
    name: str
    label: str
    paused: bool
    person_id: str
    maker: str
