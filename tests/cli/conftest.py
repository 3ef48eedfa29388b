import pytest

from tests.support.terminal import Terminal


@pytest.fixture
def cli(world, monkeypatch):
    return Terminal(world, monkeypatch)


@pytest.fixture
def echo(api, guild):
    return api.agent(guild)
