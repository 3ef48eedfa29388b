"""At a fixed interval of real time. Slots count from one origin, so the phase never drifts."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from shared.rules.english import counted
from shared.rules.errors import TooFrequent
from shared.rules.timings.base import DAY, END_OF_TIME, LEAST_SECONDS, Batch, Timing
from shared.rules.timings.wording import every


@dataclass(frozen=True)
class Every(Timing):
    seconds: int
    origin: int

    @property
    def label(self) -> str:
        # "Every day" would promise a time of day, which a clock change moves.
        return "Every 24 hours" if self.seconds == DAY else every(self.seconds)

    def batches(self, since: int) -> Iterator[Batch]:
        first = self.origin + max(0, since - self.origin) // self.seconds * self.seconds
        offsets = range(0, DAY, self.seconds)
        for base in range(first, END_OF_TIME, len(offsets) * self.seconds):
            yield base, offsets


def read_every(seconds: int, origin: datetime) -> Every:
    if seconds < LEAST_SECONDS:
        raise TooFrequent(
            f"every: This is {counted(seconds, 'second')}, and the least is 5 minutes. "
            "Give 300 or more.",
            field="every",
        )
    return Every(seconds, int(origin.timestamp()))
