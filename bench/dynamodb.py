"""A herd against ministack, with two tickers and four fire functions, each a process.

ministack is one Python process on the same machine, so the lateness is mostly its own.
"""

import math
import multiprocessing
import os
import time
from collections import Counter
from contextlib import redirect_stdout
from datetime import UTC, datetime, timedelta

from bench.support.contenders import Routines, write_herd
from bench.support.figures import figure, percentile
from bench.support.herd import lateness, wait_for
from bench.support.sink import Sink
from functions.fire import handler as fire
from functions.ticker import handler as ticker
from infra.aws.emulator import Emulator, emulator
from shared.clock import Clock
from shared.runtime import Runtime
from shared.store.dynamo import DynamoTable
from shared.store.store import Store
from shared.telemetry import logger
from tests.support.memory_table import MemoryTable
from tests.support.tables import create_table
from tests.support.world import World

HERD, TICKERS, FIRES = 1000, 2, 4
_LEAD_SECONDS = 25
_PROCESSES = multiprocessing.get_context("spawn")


def run():
    with emulator() as aws, Sink() as sink:
        table = create_table(aws.client("dynamodb"))
        due = _fill(table, sink.url)
        ticks, invokes, bills = (_PROCESSES.Queue() for _ in range(3))
        inboxes = [*[("ticker", ticks)] * TICKERS, *[("fire", invokes)] * FIRES]
        functions = [
            _PROCESSES.Process(target=_function, args=(*each, aws.url, invokes, bills), daemon=True)
            for each in inboxes
        ]
        for function in functions:
            function.start()
        time.sleep(max(0, due - 10 - time.time()))
        for _ in range(TICKERS):
            ticks.put({})
        time.sleep(max(0, due - time.time()))
        wait_for(sink, HERD)
        for _, inbox in inboxes:
            inbox.put(None)
        used = {"ticker": Counter(), "fire": Counter()}
        for name, bill in (bills.get(timeout=120) for _ in functions):
            used[name].update(bill)
    late = lateness(sink, Routines.schedule_in, due)
    figure(f"Of {HERD:,} calls, lost", HERD - len(late), most=0)
    figure("  doubled", len(sink.arrivals) - len(late), most=0)
    figure("  early", sum(ms < 0 for ms in late.values()), most=0)
    figure("  p99 lateness, mostly ministack's", percentile(late.values(), 99), "ms")
    both = used["ticker"] + used["fire"]
    figure("For each wake-up, with the ticks", both["requests"] / HERD, "requests", most=8)
    figure("", both["writes"] / HERD, "writes", most=24)
    for name, bill in used.items():
        figure(f"  CPU in {name}", bill["seconds"] / HERD * 1000, "ms")


def _fill(table, url):
    """Returns the second that is due."""
    world = World(table)
    world.clock.set(datetime.now(UTC))
    write_herd(world, url, HERD, due := math.ceil(time.time() + _LEAD_SECONDS))
    assert time.time() < due - 10, "The routines were not made in time. Is the machine busy?"
    return due


def _function(name, inbox, aws_url, invokes, bills):
    """One execution environment, which takes an event at a time."""
    client, clock, like = Emulator(aws_url).client("dynamodb"), Clock(), World(MemoryTable()).rt
    spent = _metered(client)
    rt = Runtime(
        Store(DynamoTable(client, "routines"), clock.now),
        clock,
        like.settings,
        like.vault,
        lambda event: invokes.put(event.model_dump(mode="json", exclude_defaults=True)),
    )
    handle, life = {"ticker": (ticker.handle, 20), "fire": (fire.handle, 900)}[name]
    began = time.process_time()
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):  # noqa: PTH123
        logger.registered_handler.setStream(nowhere)
        while (event := inbox.get()) is not None:
            handle(rt, event, clock.now() + timedelta(seconds=life))
    seconds = time.process_time() - began
    bills.put((name, {"requests": len(spent), "writes": sum(spent), "seconds": seconds}))


def _metered(client):
    """The write units of each request from now on, indexes included, as ministack reports them."""
    spent = []

    def ask(params, **_):
        params["ReturnConsumedCapacity"] = "TOTAL"

    def note(parsed, model, **_):
        writes = model.name in ("PutItem", "TransactWriteItems")
        consumed = parsed.get("ConsumedCapacity", []) if writes else []
        tables = consumed if isinstance(consumed, list) else [consumed]
        spent.append(sum(each["CapacityUnits"] for each in tables))

    client.meta.events.register("provide-client-params.dynamodb", ask)
    client.meta.events.register("after-call.dynamodb", note)
    return spent
