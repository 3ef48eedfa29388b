"""What an import did, as callers see it."""

from typing import Literal

from shared.rules.exports import Section
from shared.rules.model import Model


class Secret(Model):
    """One that did not move."""

    what: str
    """Such as `api_key`, `header Authorization` or `signing secret`."""
    value: str | None = None
    """A new one, shown this once, to give to the other side. Null is one to enter again."""


class Arrival(Model):
    section: Section
    name: str
    outcome: Literal["created", "existing", "not-taken"]
    id: str | None = None
    detail: str | None = None
    """Why it was not taken, or else what to know about it."""
    label: str | None = None
    secrets: tuple[Secret, ...] = ()


class Imported(Model):
    dry_run: bool
    items: list[Arrival]
    """One for each that was sent, section by section and in the same order."""
