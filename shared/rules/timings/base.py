"""The questions that every timing answers."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Protocol

LEAST_GAP = timedelta(minutes=5)


class Timing(Protocol):
    @property
    def label(self) -> str:
        """The timing in words, with its zone."""

    def slots_after(self, after: datetime) -> Iterator[datetime]:
        """The slots strictly after `after`, rising. A random timing names none."""


def listed(words: list[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
