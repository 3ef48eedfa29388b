"""The only code that reads the time or waits for it."""

import threading
from datetime import UTC, datetime


class Clock:
    def __init__(self) -> None:
        self.stopping = threading.Event()

    def now(self) -> datetime:
        return datetime.now(UTC)

    def wait_until(self, moment: datetime) -> bool:
        """Never returns True before `moment`. False means the host is stopping."""
        while (left := (moment - self.now()).total_seconds()) > 0:
            # Short waits notice a machine that slept, or whose clock was set.
            if self.stopping.wait(min(left, 1)):
                break
        return not self.stopping.is_set()
