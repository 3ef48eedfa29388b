"""A real `routines serve` process."""

import os
import signal
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import requests

from tests.support.api import ADMIN_TOKEN
from tests.support.clock import iso
from tests.support.endpoint import Answer
from tests.support.server import ROUTINES, eventually
from tests.support.staging import report


def soon(seconds=2):
    return iso(datetime.now(UTC) + timedelta(seconds=seconds))


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_example_agent_takes_signed_wake_ups_and_no_others(server, pytestconfig):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    url, api = f"http://127.0.0.1:{port}/wake", server.start().api
    agent = api.agent(guild := api.guild(), {"kind": "webhook", "url": url})
    command = [sys.executable, pytestconfig.rootpath / "examples/webhook_agent.py", str(port)]
    secret = {"SIGNING_SECRET": agent["signing_secret"]}
    with subprocess.Popen(command, env=os.environ | secret) as example:
        try:
            eventually(lambda: listening(port))
            api.routine(agent, at=soon())
            [run] = eventually(lambda: api.runs(guild, status="succeeded"))
            unsigned = requests.post(url, json={"data": {}}, proxies={"http": None})
        finally:
            example.terminate()

    assert run["output"] == "Did this: Write the digest."
    assert run["late_ms"] >= 0
    assert unsigned.status_code == 401


def test_a_killed_server_loses_nothing_and_repeats_nothing(server, endpoint):
    api = server.start().api
    agent = api.agent(guild := api.guild(), endpoint.runner())
    endpoint.will(Answer(202))
    when = soon()
    api.routine(agent, at=when), api.routine(agent, at=when)
    first = endpoint.wait_for()

    server.kill()
    api = server.start().api
    assert report(api, first, output="Across a restart.").status_code == 200

    eventually(lambda: len(api.runs(guild, status="succeeded")) == 2)
    assert {run["output"] for run in api.runs(guild)} == {"Across a restart.", "Done."}
    assert len(endpoint.calls) == 2


def test_the_demo_wakes_an_agent_keeps_a_second_server_out_and_logs_no_token(server):
    server.start("--demo")
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        # As curl sends a token that was read from a file with Windows line ends.
        client.sendall(f"GET / HTTP/1.1\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\r\n\r\n".encode())
        assert b" 400 " in client.recv(100)

    second = subprocess.run(
        [ROUTINES, "serve", "--port", "0", "--data", server.data], capture_output=True, text=True
    )
    eventually(lambda: "succeeded" in server.log.read_text())

    assert second.returncode == 1
    assert second.stderr.startswith("Another `routines serve` is using")
    assert server.stop(signal.SIGINT) == 0
    assert "Traceback" not in server.log.read_text()
    assert ADMIN_TOKEN not in server.log.read_text()
