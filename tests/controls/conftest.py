import pytest

from shared.engine.revising import add_routine
from shared.operations.callers import admin
from shared.operations.editing import change
from shared.rules.cadence import Cadence
from shared.store.records.routines import Definition


@pytest.fixture
def seed(world):
    """Give an agent many routines, daily at nine, faster than a request for each would."""

    def add(agent, count):
        definition = Definition(
            guild_id=agent["guild_id"],
            id="",
            description="Digest",
            instruction="Write the digest.",
            cadence=Cadence(cron="0 9 * * *"),
        )

        def work(edit):
            return [add_routine(edit, agent["id"], definition) for _ in range(10)]

        made = (change(admin(world.rt), agent["guild_id"], work) for _ in range(count // 10))
        return [{"id": e.routine.id, "agent_id": agent["id"]} for some in made for e in some]

    return add


@pytest.fixture
def register(api, guild, endpoint):
    def register(**fields):
        return api.request(
            "POST",
            f"/api/guilds/{guild['id']}/jobs",
            {
                "description": "Sync the docs",
                "cron": "0 9 * * *",
                "source": "data_sync",
                "owner": {"name": "Docs site", "url": "https://example.com/docs"},
                "runner": endpoint.runner(),
                **fields,
            },
        )

    return register


@pytest.fixture
def job(register):
    reply = register()
    assert reply.status_code == 201, reply.text
    return reply.json()
