import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from shared.store.sqlite import SqliteTable  # noqa: E402
from tests.support.endpoint import Endpoint  # noqa: E402
from tests.support.environment import isolate  # noqa: E402
from tests.support.memory_table import MemoryTable  # noqa: E402
from tests.support.rights import aws_calls  # noqa: E402, F401
from tests.support.server import Server  # noqa: E402
from tests.support.tables import moto_table  # noqa: E402
from tests.support.world import World  # noqa: E402

isolate()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def engine():
    return "sqlite"


@pytest.fixture
def table(engine, tmp_path):
    if engine == "dynamodb":
        with moto_table() as table:
            yield table
    elif engine == "memory":
        yield MemoryTable()
    else:
        table = SqliteTable(tmp_path / "routines.sqlite")
        yield table
        table.close()


@pytest.fixture
def world(table):
    return World(table)


@pytest.fixture
def api(world):
    return world.api


@pytest.fixture
def guild(api):
    return api.guild()


@pytest.fixture
def endpoint():
    endpoint = Endpoint()
    yield endpoint
    endpoint.close()


@pytest.fixture
def inbox():
    """A second endpoint, for a channel."""
    inbox = Endpoint()
    yield inbox
    inbox.close()


@pytest.fixture
def agent(api, guild, endpoint):
    return api.agent(guild, endpoint.runner())


@pytest.fixture
def server(tmp_path):
    """Not yet started."""
    server = Server(tmp_path)
    yield server
    server.kill()
