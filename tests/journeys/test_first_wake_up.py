from datetime import timedelta

from tests.support.api import path_of
from tests.support.clock import NINE, iso
from tests.support.endpoint import Answer
from tests.support.engines import both_engines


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
