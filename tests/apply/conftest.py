from textwrap import dedent

import pytest
from urllib3 import HTTPResponse

from infra.agent_files.compiling import compile_files
from infra.agent_files.environment import Environment
from infra.cli.applying import send
from infra.cli.client import Client
from tests.support.terminal import Terminal


class Files:
    """A folder of agents, applied by the command line's own client."""

    def __init__(self, folder, world, guild):
        self.folder, self._world, self._guild = folder, world, guild
        self.environment = {}

    def write(self, text, path="scribe/agent.md"):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
        return file

    def compile(self, under=""):
        allowed = Environment(self.environment, allowed=self.environment)
        return compile_files(self.folder / under, allowed, self._world.clock.now())

    def apply(self, under="", api=None, **switches):
        api = api or self._world.api
        client = Client(api.url, api.token)

        def request(method, url, body, headers):
            reply = api.request(method, url.removeprefix(api.url), data=body, headers=headers)
            return HTTPResponse(reply.content, status=reply.status_code)

        client._pool.request = request
        return send(client, self._guild["id"], self.compile(under), **switches)

    def actions(self, **switches):
        return [(each["action"], each["name"]) for each in self.apply(**switches)["changes"]]

    def routines(self):
        listed = self._world.api.get(f"/api/guilds/{self._guild['id']}/schedules")
        return {routine["name"]: routine for routine in listed}

    def agents(self):
        listed = self._world.api.items(f"/api/guilds/{self._guild['id']}/agents")
        return {agent["name"]: agent for agent in listed}

    def log(self):
        return self._world.api.items(f"/api/guilds/{self._guild['id']}/changes")


@pytest.fixture
def files(tmp_path, world, guild):
    return Files(tmp_path / "agents", world, guild)


@pytest.fixture
def cli(world, monkeypatch):
    return Terminal(world, monkeypatch)
