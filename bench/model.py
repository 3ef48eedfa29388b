"""What Routines adds to a model run, and what the model runner costs a webhook run's cold start."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.support.figures import figure, milliseconds_of, percentile
from shared.store.sqlite import SqliteTable
from shared.telemetry import logger
from tests.support.api import path_of
from tests.support.endpoint import Endpoint
from tests.support.models import Anthropic, OpenAi
from tests.support.world import World

RUNS = 100
_COLD = """
import json, sys, time
began = time.process_time()
import functions.fire.handler, functions.fire.runners.webhook
from shared.discovery import modules_in
for folder in ("functions.fire.preparations", "shared.engine.aftermath"):
    modules_in(folder)
webhook, loaded = time.process_time(), set(sys.modules)
import functions.fire.models.steps, functions.fire.models.clients.openai
heavy = loaded & {"pydantic_ai", "genai_prices", "openai", "anthropic", "mcp", "httpx2"}
print(json.dumps([webhook - began, time.process_time() - webhook, len(heavy)]))
"""


def run():
    logger.setLevel("WARNING")
    for wire in (OpenAi(), Anthropic()):
        _warm(wire)
    rounds = [json.loads(subprocess.check_output([sys.executable, "-c", _COLD])) for _ in range(3)]
    webhook, model, heavy = map(statistics.median, zip(*rounds, strict=True))
    figure("Imports for a webhook run, CPU", webhook * 1000, "ms")
    figure("Model libraries among them", heavy, most=0)
    figure("Further imports for the first model run, CPU", model * 1000, "ms")


def _warm(wire):
    """From the fire function's event to the finished run, against a model that answers at once."""
    endpoint = Endpoint()
    endpoint.usual = wire.says("The digest")
    with tempfile.TemporaryDirectory() as folder:
        world = World(SqliteTable(Path(folder) / "table"))
        api, guild = world.api, world.api.guild()
        agent = api.agent(
            guild, wire.runner(endpoint), system_prompt="Be brief.", memory_enabled=True
        )
        path = f"{path_of(api.routine(agent, paused=True))}/run"
        took, cpu = [], []
        for _ in range(RUNS + 1):
            world.clock.advance(minutes=1)
            api.post(path)
            began = time.process_time()
            took += milliseconds_of(lambda: world.fire(world.invokes.popleft()))
            cpu.append((time.process_time() - began) * 1000)
            world.drain()
        assert len(api.runs(guild, status="succeeded")) == RUNS + 1
        world.table.close()
    endpoint.close()
    name = f"A warm {type(wire).__name__} run"
    figure(f"{name}, median", statistics.median(took[1:]), "ms", most=30)
    figure(f"{name}, 95th percentile", percentile(took[1:], 95), "ms")
    figure(f"{name}, median CPU with the stand-in's", statistics.median(cpu[1:]), "ms")
