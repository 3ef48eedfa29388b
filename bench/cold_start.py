"""Each built function's cold start under awslambdaric, beside that of an empty handler."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench.support.figures import figure
from infra.aws.emulator import emulator
from tests.support.api import ADMIN_TOKEN, gateway_event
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
    figure("empty handler, to its first reply", empty[1], "ms")
    for name, (init, whole) in times.items():
        figure(f"{name}, init", init, "ms")
        figure(f"{name}, init over the empty handler's", init / empty[0], "times", most=MOST)
        figure(f"{name}, to its first reply", whole, "ms")
        figure(f"{name}, that over the empty handler's", whole / empty[1], "times", most=MOST)


def _measure(deployment, endpoint, empty_task):
    """Medians of (init, init and first invocation), taken in turns so load hits all alike."""
    api = deployment.api
    agent = api.agent(api.guild(), endpoint.runner())
    routine = api.routine(agent)
    path = f"/api/agents/{agent['id']}/schedules"
    listing = gateway_event("GET", path, {"Authorization": f"Bearer {ADMIN_TOKEN}"})
    deployment.holding = True

    def empty():
        return Instance(empty_task, "empty.handler", "empty", {}, empty_task.parent / "empty.log")

    took = {"empty": [], "api": [], "ticker": [], "fire": []}
    for turn in range(ROUNDS):
        took["empty"].append(_cold(empty, {}))
        took["api"].append(_cold(lambda: deployment.start("api"), listing))
        # With six seconds to live, the ticker makes its first pass and returns.
        took["ticker"].append(_cold(lambda: deployment.start("ticker"), sample("ticker"), 6))
        api.post(f"{path}/{routine['id']}/run")
        took["fire"].append(_cold(lambda: deployment.start("fire"), deployment.held.pop(), 60))
        assert len(endpoint.calls) == turn + 1
    return {
        name: [*map(statistics.median, zip(*pairs, strict=True))] for name, pairs in took.items()
    }


def _cold(start, event, seconds=29):
    began = time.perf_counter()
    instance = start()
    assert instance.ready.wait(60)
    ready = time.perf_counter()
    reply = instance.invoke(event, seconds).result(60)
    done = time.perf_counter()
    instance.stop()
    assert reply is None or reply["statusCode"] == 200, reply
    return (ready - began) * 1000, (done - began) * 1000


def _empty_task(folder):
    """The artifact's own libraries and bytecode, with nothing of ours in use."""
    task = folder / "empty"
    task.mkdir()
    for entry in (NATIVE_BUILD / "ApiFunction").iterdir():
        if entry.name != "__pycache__":
            (task / entry.name).symlink_to(entry)
    (task / "empty.py").write_text(EMPTY)
    subprocess.run([PYTHON, "-m", "py_compile", task / "empty.py"], check=True)
    return task
