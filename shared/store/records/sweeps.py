"""The check of a guild's routines that is made each day."""

from datetime import datetime
from typing import ClassVar

from shared.store.records.chores import Backstop


class Sweep(Backstop):
    """One for each guild, under the guild's id."""

    kind: ClassVar = "sweep"

    checked_at: datetime | None = None
