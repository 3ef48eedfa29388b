"""The questions that every timing answers."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

MINUTE, HOUR, DAY = 60, 3600, 86_400
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
LEAST_GAP = timedelta(minutes=5)
LEAST_SECONDS = 5 * MINUTE
LAST_YEAR = 2399
END_OF_TIME = 13_569_465_600
"""The Unix time at which `LAST_YEAR` ends. No timing is followed beyond it."""

Batch = tuple[int, Sequence[int]]
"""Up to about a day of slots: a Unix time, and one or more rising offsets from it in seconds.

Ordinary days share their offsets, so slots are counted and cut by bisection, not one by one.
"""


class Timing:
    """Next after, slots between and "can it ever fire" are all read off `batches`."""

    @property
    def label(self) -> str:
        """The timing in words, with its zone."""
        raise NotImplementedError

    def batches(self, since: int) -> Iterator[Batch]:
        """Every slot from `since` on, rising, and perhaps a few before it.

        A random timing names none.
        """
        return iter(())
