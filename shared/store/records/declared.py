"""What apply last wrote, by which it tells a changed file from an edit by hand."""

from typing import ClassVar

from shared.rules.manifest import name_key
from shared.rules.model import digest
from shared.store.record import Record

Prints = dict[str, str]
"""A fingerprint of each field's value."""


class Declared(Record):
    """For an agent or a channel, under its id. For an automation, see `id_for`."""

    kind: ClassVar = "declared"
    goes_with_agent: ClassVar = True

    name: str
    schedule_id: str | None = None
    said: Prints = {}  # noqa: RUF012
    """What the file said."""
    made: Prints = {}  # noqa: RUF012
    """What that came to, once it was checked and saved."""
    whereabouts: tuple[str, ...] = ()
    """Of an agent's file."""
    ends: bool = False
    """It fires once, and its routine then goes by itself in time."""
    removed: bool = False
    """It has left the file, and was paused for that."""

    @staticmethod
    def id_for(agent_id: str, name: str) -> str:
        return f"{agent_id}#{digest(name_key(name))[:20]}"
