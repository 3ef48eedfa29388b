from datetime import UTC, datetime, timedelta

from standardwebhooks import Webhook

from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.endpoint import Answer
from tests.support.engines import both_engines
from tests.support.server import eventually


@both_engines
def test_a_daily_routine_wakes_its_agent_each_day(world, api, guild, agent, endpoint):
    routine = api.routine(agent, cron="0 9 * * *")
    endpoint.will(Answer(503), Answer(body={"output": "Monday's digest"}))

    world.run_until(NINE + timedelta(days=1))

    monday, tuesday = api.runs(guild)
    assert (monday["status"], monday["output"]) == ("succeeded", "Monday's digest")
    assert (monday["attempt"], monday["started_at"]) == (2, iso(NINE))
    assert (tuesday["status"], tuesday["late_ms"]) == ("succeeded", 0)
    assert api.get(path_of(routine))["next_run_at"] == iso(NINE + timedelta(days=2))


def test_a_real_server_sends_a_signed_wake_up(server, endpoint):
    api = server.start().api
    guild = api.guild()
    agent = api.agent(guild, endpoint.runner())
    api.routine(agent, at=iso(datetime.now(UTC) + timedelta(seconds=3)))

    call = endpoint.wait_for()

    wake_up = Webhook(agent["signing_secret"]).verify(call.body, call.headers)
    assert wake_up["data"]["instruction"] == "Write the digest."
    [run] = eventually(lambda: api.runs(guild, status="succeeded"))
    assert (run["id"], run["output"]) == (call.headers["webhook-id"], "Done.")
    assert server.stop() == 0
