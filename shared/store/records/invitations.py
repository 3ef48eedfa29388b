"""A link that lets a person in."""

from datetime import datetime
from typing import ClassVar

from shared.rules.options import Role
from shared.store.record import Record


class Invitation(Record):
    """A person has at most one. It is deleted when it is used."""

    kind: ClassVar = "invitation"

    person_id: str
    role: Role
    agent_ids: tuple[str, ...] | None = None
    hash: str
    invited_by: str
    inviter_token_id: str | None = None
    """None for the deployment's admin token."""
    created_at: datetime
