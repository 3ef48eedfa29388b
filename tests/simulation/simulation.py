"""One seed: two guilds, fifty minutes of faults and edits, and twelve of calm."""

import asyncio
import hashlib
import sys
import traceback
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import partial
from random import Random
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

from shared.outbound import Outbound
from shared.rules.errors import TooMany, Unavailable
from shared.store.records import runs
from shared.telemetry import calls, logger
from tests.simulation.agents import Agents
from tests.simulation.cloud import Cloud
from tests.simulation.inspection import ask_at_short_notice, inspect_at_end, inspect_settled
from tests.simulation.model import Model, Run
from tests.simulation.people import People
from tests.simulation.promises import judge, slots_of
from tests.simulation.scheduler import Scheduler
from tests.simulation.weather import END, SETTLED, Weather


class Verdict(NamedTuple):
    seed: int
    faults: list
    tally: Counter
    """Slots, runs, calls, and how often each fault and act came."""
    fingerprint: str
    """Of every write and when it was made."""


def simulate(seed, *, trace=False):
    return Simulation(seed, trace).run()


class Simulation:
    def __init__(self, seed, trace):
        self.seed, self.rng, self._trace = seed, Random(seed), trace
        self.tally, self._faults, self._writes = Counter(), [], hashlib.sha256()
        self.scheduler, self.model = Scheduler(), Model()
        self.weather = Weather(self.scheduler, self.rng, self.tally)
        self.margin = 2 * self.weather.most_skew + 1e-5
        """The most that two clocks differ by."""
        self.cloud, self.people, self._agents = Cloud(self), People(self), Agents(self)

    def run(self):
        self.note(f"{self.weather.chances}, clocks off by up to {self.weather.most_skew} s")
        self.scheduler.spawn(self._story)
        with self._in_place_of_the_machine():
            self.scheduler.run()
        judge(self)
        made = self.model.runs.values()
        called = sum(len(run.calls) for run in made)
        self.tally.update(slots=slots_of(self.model), runs=len(made), calls=called)
        return Verdict(self.seed, self._faults, self.tally, self._writes.hexdigest())

    def fault(self, promise, words):
        self._faults.append(f"Promise {promise}. {words}")

    def note(self, words):
        if self._trace:
            print(f"{self.scheduler.now:9.3f} {words}")

    def witness(self, actions, process):
        """A commit was made. Of all that is stored, the model is shown the runs alone."""
        now = self.scheduler.now
        self._writes.update(f"{now}{sorted(action.key for action in actions)}".encode())
        for key, _, item, delete in actions:
            if self._trace and (item or delete):
                self.note(
                    f"{process.name} ({process.skew:+} s) {key.pk} {key.sk} {item and item.body}"
                )
            if item and key.sk == "run":
                stored = runs.Run.from_item(item).model_dump(mode="json")
                run = self.model.runs.setdefault(stored["id"], Run({}))
                if stored["status"] != run.status:
                    run.steps.append((now, stored["status"], process))
                run.stored = stored

    def log_error(self, event, **_):
        """Only a table or an invoke that failed may put an error in the log."""
        self.note(f"{event}: {sys.exception()!r}")
        if not isinstance(sys.exception(), Unavailable | TooMany):
            self.fault(6, f"{event}: {traceback.format_exc()}")

    def _story(self):
        scheduler = self.scheduler
        self.weather.chances, chances = {}, self.weather.chances
        self.people.move_in()
        self.weather.chances = chances
        scheduler.spawn(self.cloud.tick_each_minute)
        self.people.plan_acts()
        for agent in self.model.agents.values():
            if agent.pulls:
                scheduler.spawn(partial(self._agents.work_for, agent))
        scheduler.sleep(SETTLED - scheduler.now)
        inspect_settled(self)
        ask_at_short_notice(self)
        scheduler.sleep(END + 20 - scheduler.now)
        inspect_at_end(self)

    @contextmanager
    def _in_place_of_the_machine(self):
        """Time, threads, chance, the network and the log. The product has no hook for any."""
        scheduler, chance = self.scheduler, Random(f"chance {self.seed}")
        time = SimpleNamespace(monotonic=lambda: scheduler.now, sleep=scheduler.sleep)
        metrics = SimpleNamespace(add_dimension=_nothing, add_metric=_nothing, metric_set=None)
        hooks = sys.get_asyncgen_hooks()
        with ExitStack() as stack:
            for replacement in (
                patch("asyncio.run", scheduler.run_coroutine),
                patch("secrets.token_bytes", chance.randbytes),
                patch("random.uniform", chance.uniform),
                patch("shared.runtime.time", time),
                patch("time.thread_time", lambda: 0),
                patch("shared.telemetry.EphemeralMetrics", lambda **_: metrics),
                patch.multiple(logger, info=_nothing, warning=_nothing),
                patch.multiple(calls, info=_nothing),
                patch.multiple(logger, error=self.log_error, exception=self.log_error),
                patch.multiple(
                    Outbound,
                    __init__=_nothing,
                    connect_ahead=_nothing,
                    __aexit__=lambda *_: asyncio.sleep(0),
                    post=self._agents.post,
                ),
            ):
                stack.enter_context(replacement)
            if self.seed % 3 == 2:
                # So that a few routines take the path of a herd, on which fire claims for itself.
                stack.enter_context(patch("shared.engine.watch.MOST_CLAIMED_HERE", 0))
            # Each loop puts back the hooks that it found, and here loops do not end in order.
            stack.callback(sys.set_asyncgen_hooks, *hooks)
            yield


def _nothing(*_, **__):
    pass
