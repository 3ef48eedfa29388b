"""A clock that moves only when told to, or when waited on."""

from datetime import UTC, datetime, timedelta

from shared.clock import Clock


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def iso(instant):
    return instant.astimezone(UTC).isoformat().replace("+00:00", "Z")


START = utc("2027-03-01T08:00")  # A Monday.
NINE = utc("2027-03-01T09:00")


class FakeClock(Clock):
    def __init__(self, now=START):
        super().__init__()
        self._now = now
        self.limit = None
        """A wait that would pass this ends there, as though the host were stopping."""
        self.before_wait = lambda: None

    def now(self):
        return self._now

    def set(self, moment):
        self._now = moment

    def advance(self, **span):
        self._now += timedelta(**span)

    def wait_until(self, moment):
        if moment > self._now:
            self.before_wait()
        if self.limit and moment > max(self.limit, self._now):
            return False
        self._now = max(self._now, moment)
        return True
