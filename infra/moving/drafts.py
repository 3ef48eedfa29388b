"""What is found in another scheduler's file."""

from typing import Any, NamedTuple


class Draft(NamedTuple):
    """A routine, before it has an agent and an id."""

    place: str
    identity: str
    """The same each time that it is read, so that a second import makes no twin."""
    fields: dict[str, Any]


class Left(NamedTuple):
    """Something that is not taken."""

    place: str
    text: str
    reason: str
    matters: bool = True
    """False for what was never a schedule."""
