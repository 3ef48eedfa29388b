"""What a phrase says, clause by clause, before it is given a meaning."""

from dataclasses import dataclass, fields
from typing import NamedTuple


class Unclear(Exception):
    """What could not be understood, and forms to suggest. In those, `{}` is the phrase itself."""

    def __init__(self, problem: str, *forms: str) -> None:
        self.problem, self.forms = problem, forms


class Clock(NamedTuple):
    second: int
    certain: bool
    """False for an hour from 1 to 12 with nothing to say which half of the day it is in."""
    twelve_hour: bool = False
    by_name: bool = False
    """Noon or midnight."""


@dataclass
class Said:
    """Each field is one kind of clause."""

    step: int | None = None
    period: tuple[str, int] | None = None
    weekdays: tuple[int, ...] | None = None
    """From Monday, which is 0."""
    repeats: bool | None = None
    but_weekdays: tuple[int, ...] | None = None
    places: tuple[tuple[int, ...], int | None] | None = None
    """Places in the month, and their weekday, or None for any working day."""
    dates: tuple[int, ...] | None = None
    months: tuple[int, ...] | None = None
    year: int | None = None
    times: tuple[Clock, ...] | None = None
    half: str | None = None
    past: int | None = None
    between: tuple[Clock, ...] | None = None
    wakes: int | None = None
    random: bool | None = None
    delay: int | None = None
    days_ahead: int | None = None
    once: bool | None = None
    coming: bool | None = None

    @property
    def kinds(self) -> set[str]:
        return {field.name for field in fields(self) if getattr(self, field.name) is not None}
