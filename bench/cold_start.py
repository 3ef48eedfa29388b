"""Each built function's cold start under awslambdaric, beside that of an empty handler."""

import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from botocore.loaders import Loader

from bench.support.figures import figure
from infra.aws.emulator import emulator
from tests.support.api import ADMIN_TOKEN, gateway_event, path_of
from tests.support.deployment import Deployment, sample
from tests.support.endpoint import Endpoint
from tests.support.lambdas import NATIVE_BUILD, PYTHON, Instance

ROUNDS = 9
MOST = 1.5
EMPTY = """
import boto3
from aws_lambda_powertools import Logger
from pydantic import BaseModel

client = boto3.client("dynamodb")

def handler(event, context):
    return None
"""


class Times(NamedTuple):
    init: float
    first: float
    warm: float

    @property
    def cold_start(self):
        """With what the first invocation pays extra, so that a lazy import hides nothing."""
        return self.init + self.first - self.warm


def run():
    endpoint = Endpoint()
    with emulator() as aws, tempfile.TemporaryDirectory() as folder:
        more = {"ROUTINES_REACH": "local"}
        deployment = Deployment(aws, Path(folder), more, FireConcurrencyCap=0)
        try:
            times = _measure(deployment, endpoint, _empty_task(Path(folder)))
        finally:
            deployment.close()
            endpoint.close()
    empty = times.pop("empty")
    figure("an empty handler", empty.cold_start, "ms")
    for name, took in times.items():
        figure(f"{name} (of which init is {took.init:,.0f} ms)", took.cold_start, "ms")
        figure("  over the empty handler", took.cold_start / empty.cold_start, "times", most=MOST)


def _measure(deployment, endpoint, empty_task):
    """Taken in turns, and the least of each, so that other load on the machine counts least."""
    api = deployment.api
    agent = api.agent(api.guild())
    api.routine(agent)
    path = f"/api/agents/{agent['id']}/schedules"
    listing = gateway_event("GET", path, {"Authorization": f"Bearer {ADMIN_TOKEN}"})
    deployment.holding = True

    def start(name):
        if name != "empty":
            return deployment.start(name)
        return Instance(empty_task, "empty.handler", name, {}, empty_task.parent / "empty.log")

    def wake_up():
        routine = api.routine(api.agent(api.guild(), endpoint.runner()))
        api.post(f"{path_of(routine)}/run")
        return deployment.held[-1], 60

    events = {
        "empty": lambda: ({}, 60),
        "api": lambda: (listing, 29),
        # With six seconds to live, the ticker makes its first pass and returns.
        "ticker": lambda: (sample("ticker"), 6),
        "fire": wake_up,
    }
    rounds = [{name: _time(start, name, events[name]) for name in events} for _ in range(ROUNDS)]
    assert len(endpoint.calls) == 2 * ROUNDS
    return {
        name: Times(*map(min, zip(*(each[name] for each in rounds), strict=True)))
        for name in events
    }


def _time(start, name, next_event):
    began = time.perf_counter()
    instance = start(name)
    assert instance.ready.wait(60)
    marks = [time.perf_counter() - began]
    for _ in range(2):
        event = next_event()
        began = time.perf_counter()
        reply = instance.invoke(*event).result(60)
        marks.append(time.perf_counter() - began)
        assert reply is None or reply["statusCode"] == 200, reply
    instance.stop()
    return Times(*(seconds * 1000 for seconds in marks))


def _empty_task(folder):
    """The artifact's libraries and bytecode, but botocore's data whole, as it is published."""
    task, built = folder / "empty", NATIVE_BUILD / "ApiFunction"
    (task / "botocore").mkdir(parents=True)
    (task / "botocore/data").symlink_to(Loader.BUILTIN_DATA_PATH)
    for entry in (*built.iterdir(), *(built / "botocore").iterdir()):
        link = task / entry.relative_to(built)
        if not link.exists() and entry != built / "__pycache__":
            link.symlink_to(entry)
    (task / "empty.py").write_text(EMPTY)
    subprocess.run([PYTHON, "-m", "py_compile", task / "empty.py"], check=True)
    return task
