"""A model of Lambda and DynamoDB, on a virtual clock, around the real handlers and DynamoTable.

The limits are those that AWS documents. The times are assumptions, and none was taken on AWS.
"""

import asyncio
import zlib
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import timedelta
from math import ceil
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

from botocore.exceptions import ClientError
from greenlet import getcurrent

from functions.fire import handler as fire
from functions.ticker import handler as ticker
from shared.outbound import Outbound, Reply
from shared.store import dynamo
from shared.store.store import Store
from shared.store.table import Key
from shared.telemetry import calls, logger
from tests.simulation.cloud import _SkewedClock
from tests.simulation.scheduler import Process, Scheduler
from tests.support.meter import size_of
from tests.support.stack import Stack

CALL_SECONDS = (0.005, 0.010)
INVOKE_SECONDS = (0.02, 0.1)
"""From an asynchronous invoke to its start."""
COLD_START_SECONDS = (1.0, 2.0)
CPU_A_REQUEST, CPU_AN_ITEM, CPU_A_KEY, CPU_A_CALL = 0.001, 0.0003, 0.00004, 0.003
"""Seconds of one vCPU. A call to an agent includes its TLS handshake."""
MEGABYTES_A_CPU = 1769
PARTITION_UNITS, NEW_TABLE_UNITS = 1000, 4000
ENVIRONMENTS = 1000
"""Lambda's default quota, and also how many it adds in ten seconds."""
_THROTTLED = {
    "Error": {"Code": "TransactionCanceledException"},
    "CancellationReasons": [{"Code": "ThrottlingError"}],
}


class Aws:
    """Every invocation is a cold start."""

    def __init__(self, world, *, warm_units=0, agent_seconds=0.0, seed=0):
        self.scheduler, self.rng = Scheduler(), Random(seed)
        self.calls, self.tally = defaultdict(list), Counter()
        """When each run's agent was called, and how often each thing happened."""
        self._agent_seconds, self._busy_until = agent_seconds, defaultdict(float)
        stack = Stack()
        self._cpus = {n: stack.function(n)["MemorySize"] / MEGABYTES_A_CPU for n in _HANDLERS}
        clock = _SkewedClock(self.scheduler)
        store = Store(_Table(self, world.table, max(warm_units, NEW_TABLE_UNITS)), clock.now)
        self._rt = replace(world.rt, store=store, clock=clock, invoke_fire=self._invoke_fire)

    def run(self, ticks):
        """With a tick at each of these seconds, until nothing is left running."""
        for second in ticks:
            self._start("ticker", {}, 150, second)
        with self._in_place_of_the_machine():
            self.scheduler.run()

    def compute(self, seconds):
        """How long until this process's share of a CPU has done that much more."""
        now, process = self.scheduler.now, self.scheduler.process
        done = max(now, self._busy_until[process]) + seconds / self._cpus[process.name]
        self._busy_until[process] = done
        return done - now

    def request(self, cpu=0.0):
        self.scheduler.sleep(self.compute(CPU_A_REQUEST + cpu) + self.rng.uniform(*CALL_SECONDS))

    def _invoke_fire(self, event):
        self.request()
        self.tally["invocations"] += 1
        assert self.tally["invocations"] < ENVIRONMENTS, "The model has no Lambda throttling."
        work = event.model_dump(mode="json", exclude_defaults=True)
        self._start("fire", work, 900, self.rng.uniform(*INVOKE_SECONDS))

    def _start(self, name, event, life, after):
        def run():
            _HANDLERS[name](self._rt, event, self._rt.clock.now() + timedelta(seconds=life))

        self.scheduler.spawn(run, Process(name), after + self.rng.uniform(*COLD_START_SECONDS))

    async def _post(self, url, body, headers):
        await asyncio.sleep(self.compute(CPU_A_CALL) + self.rng.uniform(*CALL_SECONDS))
        self.calls[headers["webhook-id"]].append(self.scheduler.now)
        await asyncio.sleep(self._agent_seconds)
        return Reply(200, {}, "Done.")

    def _at_once(self, call, inputs):
        """What a pool of `dynamo.THREADS` threads does: after an error it begins no more."""
        caller, jobs, results, errors = getcurrent(), enumerate(inputs), {}, []

        def work():
            for number, each in jobs:
                try:
                    results[number] = None if errors else call(each)
                except Exception as error:
                    results[number] = errors.append(error)
                if len(results) == len(inputs):
                    self.scheduler.wake(caller)

        for _ in range(min(dynamo.THREADS, len(inputs))):
            self.scheduler.spawn(work, self.scheduler.process)
        if inputs:
            self.scheduler.park(None)
        if errors:
            raise errors[0]
        return [results[number] for number in range(len(inputs))]

    @contextmanager
    def _in_place_of_the_machine(self):
        def nothing(*_, **__):
            pass

        scheduler = self.scheduler
        time = SimpleNamespace(monotonic=lambda: scheduler.now, sleep=scheduler.sleep)
        no_wait = {"__init__": nothing, "__aexit__": lambda *_: asyncio.sleep(0)}
        with ExitStack() as stack:
            for replacement in (
                patch("asyncio.run", scheduler.run_coroutine),
                patch("random.uniform", self.rng.uniform),
                patch("shared.runtime.time", time),
                patch("shared.telemetry._note", nothing),
                patch.multiple(dynamo, time=time, _at_once=self._at_once),
                patch.multiple(logger, info=nothing, exception=self._note_error),
                patch.multiple(calls, info=nothing),
                patch.multiple(Outbound, post=self._post, connect_ahead=nothing, **no_wait),
            ):
                stack.enter_context(replacement)
            yield

    def _note_error(self, event, **_):
        self.tally[event] += 1


_HANDLERS = {"ticker": ticker.handle, "fire": fire.handle}


class _Table(dynamo.DynamoTable):
    """The real batching, retries and back-off, over partitions that throttle writes.

    The table and each index are cut into partitions of 1,000 units a second, with a second's worth
    in hand. Warming reaches the table and the due index, as in template.yaml. No partition splits.
    """

    def __init__(self, aws, stored, units):
        super().__init__(None, "routines")
        self._aws, self._stored = aws, stored
        self._partitions = defaultdict(lambda: NEW_TABLE_UNITS // PARTITION_UNITS)
        self._partitions |= dict.fromkeys(("table", "due"), units // PARTITION_UNITS)
        self._used_until, self._asked = defaultdict(float), {}

    def get(self, key):
        self._aws.request(CPU_AN_ITEM)
        return self._stored.get(key)

    def query(self, within):
        self._aws.request()
        return self._stored.query(within)

    def due(self, until, limit):
        dues = self._stored.due(until, limit)
        cpu = len(dues) / dynamo.SHARDS * CPU_A_KEY
        dynamo._at_once(self._aws.request, [cpu] * dynamo.SHARDS)
        return dues

    def _get_batch(self, keys):
        self._aws.request(len(keys) * CPU_AN_ITEM)
        return self._stored.get_many([Key(key["pk"]["S"], key["sk"]["S"]) for key in keys])

    def _request(self, action):
        return action

    def _send(self, actions):
        self._aws.request(len(actions) * CPU_AN_ITEM)
        now, version = self._aws.scheduler.now, next(a.item.version for a in actions if a.item)
        units = self._asked[version] = self._asked.get(version) or self._units(actions)
        if any(self._used_until[partition] > now + 1 for partition in units):
            self._aws.tally["throttled writes"] += 1
            raise ClientError(_THROTTLED, "Write")
        for partition, used in units.items():
            self._used_until[partition] = (
                max(now, self._used_until[partition]) + used / PARTITION_UNITS
            )
        if self._stored.commit_each([actions]) != [True]:
            self._aws.tally["lost races"] += 1
            raise ClientError({"Error": {"Code": "ConditionalCheckFailed"}}, "Write")

    def _units(self, actions):
        units = Counter()
        for key, _, new, _ in actions:
            old = self._stored.get(key)
            size = max(1, ceil(max(size_of(old), size_of(new)) / 1024))
            units[self._partition("table", key.pk)] += size * (1 if len(actions) == 1 else 2)
            for index, place, _ in _entries(old) ^ _entries(new):
                units[self._partition(index, place)] += 1
        return units

    def _partition(self, index, partition_key):
        return index, zlib.crc32(partition_key.encode()) // 7 % self._partitions[index]


def _entries(item):
    """The index, the partition key and the sort key of each index entry that an item has."""
    if not item:
        return set()
    row = dynamo._attributes(item)
    entries = {(f"list{n}", name, item.key.pk) for n, name in enumerate(item.lists) if name}
    return entries | ({("due", row["ds"]["N"], item.due)} if "ds" in row else set())
