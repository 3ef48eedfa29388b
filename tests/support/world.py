"""A whole deployment in one thread, on a fake clock."""

import threading
from collections import deque
from datetime import timedelta
from random import Random

from functions.api import handler as api
from functions.fire import handler as fire
from functions.ticker import handler as ticker
from shared.engine.watch import instant_of
from shared.runtime import Runtime
from shared.settings import Settings
from shared.store.record import milliseconds
from shared.store.store import Store
from shared.vault import Vault
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.clock import FakeClock

URL = "http://routines.test"
_MINUTE = timedelta(minutes=1)


class World:
    """Invokes of the fire function wait in `invokes` until time passes or `drain` is called."""

    def __init__(self, table, **settings):
        self.table = table
        self.clock = FakeClock()
        self.invokes = deque()
        self.rt = Runtime(
            store=Store(table, self.clock.now),
            clock=self.clock,
            settings=Settings(**{"public_url": URL, "reach": "local"} | settings),
            vault=Vault(lambda: "sealing-key-for-the-tests", lambda: ADMIN_TOKEN),
            invoke_fire=self.invokes.append,
            rng=Random(0),
        )
        self.store = self.rt.store
        self.api = Api(URL, handle=lambda event: api.handle(self.rt, event))

    def tick(self):
        """One invocation of the ticker, with nothing else running meanwhile."""
        ticker.handle(self.rt, {}, self.clock.now() + timedelta(seconds=150))

    def fire(self, event):
        work = event.model_dump(mode="json", exclude_defaults=True)
        fire.handle(self.rt, work, self.clock.now() + timedelta(seconds=900))

    def drain(self):
        """Carry out all that has been invoked, and all that it invokes. No time passes."""
        self._running(self.clock.now(), self._drain)

    def run_for(self, **span):
        self.run_until(self.clock.now() + timedelta(**span))

    def run_until(self, moment):
        """Tick and fire as a healthy deployment does. Idle stretches cost nothing."""
        self._running(moment, lambda: self._tick_until(moment))

    def _tick_until(self, moment):
        while True:
            self._drain()
            if first := self.table.due(milliseconds(moment), 1):
                self.clock.set(max(self.clock.now(), instant_of(first[0]) - _MINUTE / 4))
            began = self.clock.now()
            if first:
                self.tick()
                self._drain()
            if not first or began >= moment:
                break
            self.clock.set(max(self.clock.now(), min(began + _MINUTE, moment)))
        self.clock.set(max(self.clock.now(), moment))

    def _drain(self):
        while self.invokes:
            self.fire(self.invokes.popleft())

    def _running(self, limit, work):
        here = threading.current_thread()
        self.clock.limit = limit
        self.clock.before_wait = lambda: threading.current_thread() is here and self._drain()
        try:
            work()
        finally:
            self.clock.limit, self.clock.before_wait = None, lambda: None
