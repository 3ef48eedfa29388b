"""Work that is due, and the record of who is watching for it."""

from datetime import datetime
from typing import ClassVar

from shared.store.record import Record
from shared.store.records.changes import Actor


class Chore(Record):
    """Due work. Its duty deletes it, or moves it on."""

    due: datetime

    @property
    def due_at(self) -> datetime | None:
        return self.due


class Backstop(Chore):
    """Marks work that its writer goes on to do. It falls due only if the writer dies first."""

    @property
    def punctual(self) -> bool:
        return False


class Release(Backstop):
    """Put a guild's held routines back in the due index."""

    kind: ClassVar = "release"


class AgentPurge(Backstop):
    """Delete what belongs to the agent with this id."""

    kind: ClassVar = "agent_purge"

    by: Actor


class GuildPurge(Chore):
    kind: ClassVar = "guild_purge"


class Shift(Record):
    """The one item that says which invocation watches the due index."""

    kind: ClassVar = "shift"

    holder: str | None = None
    ticked_at: datetime | None = None
    watch_until: datetime | None = None
    """Until then the holder looks twice a second, since something was written at short notice."""
