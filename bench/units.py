"""What a wake-up and an idle pass ask of DynamoDB, by its billing rules, counted over SQLite."""

import os
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.support.figures import figure, milliseconds_of, percentile
from shared.store.records.routines import Routine
from shared.store.sqlite import SqliteTable
from shared.store.transaction import Transaction
from shared.telemetry import logger
from tests.support.clock import NINE
from tests.support.endpoint import Answer, Endpoint
from tests.support.meter import MeteredTable
from tests.support.staging import claim, invoke_for, key_of
from tests.support.world import World


def run():
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    logger.setLevel("WARNING")
    for measure in (_wake_up, _idle_pass):
        with TemporaryDirectory() as folder:
            measure(World(MeteredTable(SqliteTable(Path(folder, "table")))))


def _wake_up(world):
    api, endpoint = world.api, Endpoint()
    agent = api.agent(api.guild(), endpoint.runner())
    routine = api.routine(agent, instruction="x" * 500)
    answers = {
        "a short answer": Answer(),
        "a 500-character answer and its cost": Answer(body={"output": "x" * 500, "cost_usd": 0.01}),
    }
    world.run_until(NINE + timedelta(days=14))
    for day, (name, answer) in enumerate(answers.items(), 15):
        endpoint.will(answer)
        world.clock.set(NINE + timedelta(days=day))
        with world.table.billing() as bill:
            world.fire(invoke_for(claim(world, routine)))
            world.drain()
        figure(f"A wake-up with {name}", bill.requests, "requests", most=8)
        figure("", bill.write_units, "writes", most=24)
        figure("", bill.read_units, "reads")
    endpoint.close()


def _idle_pass(world):
    api = world.api
    made = api.routine(api.agent(api.guild()), cron="0 9 1 1 *")
    routine, stored = world.store.at(Routine, key_of(made)), 1
    for wanted in (100, 100_000):
        transactions = [Transaction() for _ in range(stored, wanted)]
        for number, tx in enumerate(transactions, stored):
            tx.put(routine.but(id=f"{routine.id[:14]}{number:010}", version=None))
        world.store.commit_each(transactions)
        stored = wanted
        with world.table.billing() as bill:
            world.tick()
        figure(f"An idle tick of two passes, {stored:,} routines stored", bill.requests, "requests")
        figure("", bill.read_units, "reads")
        figure("", percentile(milliseconds_of(world.tick, 50), 50), "ms")
