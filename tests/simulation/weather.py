"""Which faults a seed has, and how often. Each seed has a few, so that none drowns the others."""

STORM = 3000
"""Seconds of faults and edits."""
SETTLED = STORM + 420
"""By now all that the storm left behind must have been dealt with."""
END = SETTLED + 300
"""Until now every slot must be served on its second."""

_CHANCES = {
    "missing tick": (0.1, 0.5),
    "duplicate tick": (0.2, 0.9),
    "outage": (0.03,),
    "lost invoke": (0.03, 0.2),
    "refused invoke": (0.03, 0.2),
    "doubled invoke": (0.1, 0.6),
    "slow invoke": (0.05, 0.3),
    "stale index": (0.1, 0.8),
    "throttle": (0.01, 0.08),
    "cut off": (0.002, 0.01),
    "slow call": (0.05, 0.3),
    "freeze": (0.002, 0.01),
    "torn read": (0.1, 0.6),
    "failure after a write": (0.02, 0.15),
    "write after a failure": (0.02,),
    "resent write": (0.1,),
    "crash before a write": (0.005, 0.04),
    "crash after a write": (0.005, 0.04),
    "unruly agent": (0.2, 0.6),
}
FAULTS = tuple(_CHANCES)


class Weather:
    def __init__(self, scheduler, rng, tally):
        self._scheduler, self._rng, self._tally = scheduler, rng, tally
        self.chances = {
            fault: rng.choice(chances) for fault, chances in _CHANCES.items() if rng.random() < 0.5
        }
        self.most_skew = rng.choice((0, 0.3, 3))

    @property
    def stormy(self):
        return 0 < self._scheduler.now < STORM

    def brings(self, fault):
        if fault not in self.chances or not self.stormy:
            return False
        if happens := self._rng.random() < self.chances[fault]:
            self._tally[fault] += 1
        return happens

    def skew(self):
        return self.most_skew * self._rng.choice((-1, 0, 1)) if self.stormy else 0
