"""python -m tests.faults.fuzzing [--examples N] [--seed N]: schemathesis against `routines serve`.

It invents addresses for runners, channels and hooks, so the server is cut off from the network.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.api import ADMIN_TOKEN
from tests.support.endpoint import Endpoint
from tests.support.environment import isolate
from tests.support.furniture import furnish
from tests.support.server import Server, eventually

_SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")


def start_offline(server, endpoint):
    """Returns only once it has been seen to fail to reach our own endpoint, by name or number."""
    folders = str(Path(__file__).with_name("offline")), os.environ.get("PYTHONPATH")
    api = server.start(PYTHONPATH=os.pathsep.join(filter(None, folders))).api
    guild, calls = api.guild("Offline"), len(endpoint.calls)
    for host in ("127.0.0.1", "localhost"):
        runner = {"kind": "webhook", "url": endpoint.url.replace("127.0.0.1", host)}
        trial = api.post(f"/api/agents/{api.agent(guild, runner, host)['id']}/test")
        path = f"/api/runs/{trial['id']}"
        run = eventually(lambda path=path: (run := api.get(path))["attempts"] and run)
        assert "offline" in run["attempts"][0]["detail"], run
    assert len(endpoint.calls) == calls


def fuzz(folder, examples, seed):
    """Whether nothing was answered with a 5xx, or logged as an error."""
    server = Server(folder)
    try:
        with closing(Endpoint()) as endpoint:
            ids, _ = furnish(server.start().api, endpoint)
            agent_token = server.api.acting_as(
                {"id": ids["guild_id"]}, "agent", agent_id=ids["agent_id"]
            ).token
            server.stop()
            start_offline(server, endpoint)
        real = "".join(f'"path.{name}" = "{value}"\n' for name, value in ids.items())
        rounds = (
            (
                real + '"path.name" = "create_schedule"\n',
                agent_token,
                "--include-path-regex",
                "/tools|/wake-ups|/lease|/exit",
            ),
            (real, ADMIN_TOKEN, "--exclude-method", "DELETE"),
            ("", ADMIN_TOKEN, "--phases", "fuzzing"),
        )
        passed = [_round(server, folder, examples, seed, *each) for each in rounds]
    finally:
        server.kill()
    errors = re.findall(r"^\S+  (?!Wake-up)(\w+)\n((?: .*\n)+.*)", server.log.read_text(), re.M)
    for event, trace in dict.fromkeys(errors):
        print(f"The server logged {event}:\n{trace}")
    return all(passed) and not errors


def _round(server, folder, examples, seed, parameters, token, *choice):
    (folder / "schemathesis.toml").write_text(f"[parameters]\n{parameters}")
    command = [
        *(_SCHEMATHESIS, "run", f"{server.url}/openapi.json", *choice),
        *("--header", f"Authorization: Bearer {token}", "--checks", "not_a_server_error"),
        *("--max-examples", str(examples), "--seed", str(seed), "--max-redirects", "0"),
        *("--suppress-health-check", "all", "--generation-database", "none", "--no-shrink"),
    ]
    environment = os.environ | {"NO_PROXY": "*", "no_proxy": "*"}
    return not subprocess.run(command, cwd=folder, env=environment).returncode


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.faults.fuzzing")
    parser.add_argument("--examples", type=int, default=10, help="for each route, in each round")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    isolate()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not fuzz(Path(scratch), given.examples, given.seed))
