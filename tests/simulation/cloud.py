"""EventBridge, Lambda, API Gateway and DynamoDB at their worst, around the real handlers."""

import json
from collections import Counter, deque
from datetime import timedelta
from functools import partial
from random import Random

from greenlet import getcurrent

from functions.api import handler as api
from functions.fire import handler as fire
from functions.ticker import handler as ticker
from shared.clock import Clock
from shared.rules.errors import Unavailable
from shared.runtime import Runtime
from shared.settings import Settings
from shared.store.dynamo import GIVING_WAY_SECONDS
from shared.store.store import Store
from shared.store.table import giving_way
from shared.vault import Vault
from tests.simulation.scheduler import Process
from tests.simulation.weather import END
from tests.support.api import ADMIN_TOKEN, gateway_event
from tests.support.clock import START
from tests.support.memory_table import MemoryTable
from tests.support.world import URL

LATEST_LANDING = 2
"""How long after its failure was reported a write may still be made."""
_REFUSALS_TO_BEAR = 4
_GAVE_WAY = object()


def instant(seconds):
    return START + timedelta(seconds=seconds)


class Cloud:
    def __init__(self, sim):
        self._sim, self._scheduler, self._weather = sim, sim.scheduler, sim.weather
        self.table = FaultyTable(sim)
        clock = _SkewedClock(sim.scheduler)
        self._rt = Runtime(
            store=Store(self.table, clock.now),
            clock=clock,
            settings=Settings(public_url=URL, reach="local"),
            vault=Vault(lambda: "sealing-key-for-the-tests", lambda: ADMIN_TOKEN),
            invoke_fire=self._invoke_fire,
            rng=Random(sim.seed),
        )

    def tick_each_minute(self):
        rng, quiet_until = self._sim.rng, 0
        phase, spread = rng.uniform(0, 60), rng.choice((0.5, 30))
        for minute in range(0, END, 60):
            if self._weather.brings("outage"):
                quiet_until = minute + rng.uniform(200, 900)
            out = self._weather.stormy and minute < quiet_until
            if not out and not self._weather.brings("missing tick"):
                for _ in range(1 + self._weather.brings("duplicate tick")):
                    after = (phase + rng.uniform(0, spread)) % 60
                    self._start("ticker", ticker.handle, {}, 150, after)
            self._scheduler.sleep(60)

    def request(self, method, path, body=None, token=ADMIN_TOKEN, key=None):
        """The status and the JSON. A function that crashed is a 502."""
        headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
        event = gateway_event(method, URL + path, headers, json.dumps(body) if body else "")
        process = Process("api", self._weather.skew())
        reply = self._scheduler.inside(process, partial(api.handle, self._rt, event))
        status = reply["statusCode"] if reply else 502
        self._sim.note(f"{method} {path} {body or ''} -> {status}")
        return status, json.loads((reply and reply["body"]) or "{}")

    def _invoke_fire(self, event):
        self._scheduler.sleep(0.005)
        brings, rng = self._weather.brings, self._sim.rng
        if brings("refused invoke"):
            raise Unavailable("Lambda is throttling.")
        work = event.model_dump(mode="json", exclude_defaults=True)
        for _ in range(0 if brings("lost invoke") else 1 + brings("doubled invoke")):
            after = rng.uniform(0, 45) if brings("slow invoke") else rng.uniform(0.005, 0.02)
            self._start("fire", fire.handle, work, 900, after)

    def _start(self, name, handle, event, life, after):
        def run():
            try:
                handle(self._rt, event, self._rt.clock.now() + timedelta(seconds=life))
            except Exception:
                self._sim.log_error(f"{name} failed")

        dies_at = min(self._scheduler.now + after + life, END + 60)
        self._scheduler.spawn(run, Process(name, self._weather.skew(), dies_at), after)


class _SkewedClock(Clock):
    def __init__(self, scheduler):
        super().__init__()
        self._scheduler = scheduler

    def now(self):
        return instant(self._scheduler.now + self._scheduler.process.skew)

    def wait_until(self, moment):
        while (left := (moment - self.now()).total_seconds()) > 0:
            self._scheduler.sleep(left)
        return True


class _LaggingTable(MemoryTable):
    """Its due index follows each item's writes in order, but perhaps late."""

    def __init__(self, sim):
        super().__init__()
        self._sim, self._behind = sim, {}

    def index(self, key, due):
        lag = self._sim.rng.uniform(0, 40) if self._sim.weather.brings("stale index") else 0
        if lag or key in self._behind:
            self._behind.setdefault(key, deque()).append((self._sim.scheduler.now + lag, due))
        else:
            super().index(key, due)

    def due(self, until, limit):
        for key, changes in list(self._behind.items()):
            while changes and changes[0][0] <= self._sim.scheduler.now:
                super().index(key, changes.popleft()[1])
            if not changes:
                del self._behind[key]
        return super().due(until, limit)


class FaultyTable:
    """Every call takes time, in which any other process may act."""

    def __init__(self, sim):
        self._sim, self._scheduler, self._rng = sim, sim.scheduler, sim.rng
        self._brings = sim.weather.brings
        self.stored = _LaggingTable(sim)
        self._cut_off_until, self._refusals = {}, Counter()
        self._ambushes = {}

    def get(self, key):
        return self._read(self.stored.get, key)

    def get_many(self, keys):
        """As in DynamoDB, the items are not all read at one instant."""
        keys = sorted(set(keys))
        if len(keys) < 2 or not self._brings("torn read"):
            return self._read(self.stored.get_many, keys)
        self._rng.shuffle(keys)
        half = len(keys) // 2
        first = self._read(self.stored.get_many, keys[:half])
        return first + self._read(self.stored.get_many, keys[half:])

    def query(self, within):
        return self._read(self.stored.query, within)

    def listed(self, index, within):
        return self._read(self.stored.listed, index, within)

    def due(self, until, limit):
        return self._read(self.stored.due, until, limit)

    def commit_each(self, commits):
        """As in DynamoDB, each has a fate of its own, and one failure hides all the results."""
        self._spring_ambushes(commits)
        self._travel()
        results = [self._commit(actions) for actions in commits]
        self._travel()
        if None in results:
            raise Unavailable("The table did not answer.")
        if _GAVE_WAY in results:
            self._scheduler.sleep(self._rng.uniform(*GIVING_WAY_SECONDS))
        return [result is True for result in results]

    def ambush(self, keys, patience):
        """Wait until the ticker or fire is about to write one of these. That write is then slow."""
        self._ambushes[thread := getcurrent()] = keys
        self._scheduler.park(patience)
        self._ambushes.pop(thread, None)

    def _spring_ambushes(self, commits):
        if not self._ambushes or self._scheduler.process.name == "api":
            return
        keys = {action.key for actions in commits for action in actions}
        if sprung := [thread for thread, watched in self._ambushes.items() if watched & keys]:
            for thread in sprung:
                del self._ambushes[thread]
                self._scheduler.wake(thread)
            self._sim.tally["ambush"] += 1
            self._scheduler.sleep(self._rng.uniform(0, 0.3))

    def _commit(self, actions):
        if self._brings("crash before a write"):
            self._scheduler.crash()
        if self._refuses():
            if not giving_way.get() or len(actions) == 1:
                return None
            self._sim.tally["gave way"] += 1
            return _GAVE_WAY
        process = self._scheduler.process
        if self._brings("write after a failure"):
            process.hindered = True
            land = partial(self._write, actions, process)
            self._scheduler.spawn(land, after=self._rng.uniform(0, LATEST_LANDING))
            return None
        made = self._write(actions, process)
        if self._brings("crash after a write"):
            self._scheduler.crash()
        # DynamoDB recognises a transaction that the SDK sends again, but not a lone put.
        if len(actions) == 1 and actions[0].item and self._brings("resent write"):
            self._scheduler.sleep(self._rng.uniform(0, 1))
            made = self._write(actions, process)
        return None if self._brings("failure after a write") else made

    def _write(self, actions, process):
        [made] = self.stored.commit_each([actions])
        if made:
            self._sim.witness(actions, process)
        return made

    def _read(self, read, *arguments):
        self._travel()
        if self._refuses():
            raise Unavailable("The table is throttling.")
        found = read(*arguments)
        if self._sim.weather.stormy:
            self._travel()
        return found

    def _refuses(self):
        process, now = self._scheduler.process, self._scheduler.now
        if self._brings("cut off"):
            self._cut_off_until[process] = now + self._rng.choice((1, self._rng.uniform(1, 50)))
        if refused := self._brings("throttle") or now < self._cut_off_until.get(process, 0):
            self._refusals[process] += 1
            process.hindered |= self._refusals[process] > _REFUSALS_TO_BEAR
        return refused

    def _travel(self):
        seconds = 0.001 + 0.004 * self._rng.random()
        if self._brings("slow call"):
            seconds = self._rng.uniform(0, 0.4)
        elif self._brings("freeze"):
            seconds, self._scheduler.process.hindered = self._rng.uniform(2, 50), True
        self._scheduler.sleep(seconds)
