import json
import re
from datetime import timedelta

import pytest
from botocore.exceptions import ClientError
from pydantic import ValidationError

from infra.aws.template import ROOT
from shared.rules.errors import Unavailable
from shared.store.records.routines import Definition
from shared.store.table import ANY, Action
from shared.telemetry import logger
from tests.support.api import ADMIN_TOKEN, path_of
from tests.support.clock import NINE
from tests.support.endpoint import HANG_UP, Answer
from tests.support.stack import Stack

STACK = Stack()
ALARMS = STACK.resources("AWS::CloudWatch::Alarm")
SECRET = "unicorns-in-the-ledger"


@pytest.fixture
def metrics(capsys, monkeypatch):
    """A function that gives the values published since it was last called, by metric."""
    monkeypatch.setenv("ROUTINES_STACK", STACK.environment("fire")["ROUTINES_STACK"])

    def read():
        found = {}
        for record in map(json.loads, re.findall(r'^\{"_aws".*', capsys.readouterr().out, re.M)):
            [group] = record["_aws"]["CloudWatchMetrics"]
            assert (group["Namespace"], group["Dimensions"]) == ("Routines", [["Stack"]])
            assert record["Stack"] == STACK.name
            for metric in group["Metrics"]:
                found.setdefault(metric["Name"], []).extend(record[metric["Name"]])
        return found

    return read


def watched():
    """The names of our own metrics that alarms and widgets use."""
    parts = [each.get("MetricStat", {}) for a in ALARMS.values() for each in a.get("Metrics", [])]
    metrics = [*ALARMS.values(), *(part.get("Metric", {}) for part in parts)]
    rows = [
        [each["Namespace"], each["MetricName"], *each["Dimensions"][0].values()]
        for each in metrics
        if "Namespace" in each
    ]
    widgets = json.loads(STACK.properties("Dashboard")["DashboardBody"])["widgets"]
    rows += [row for widget in widgets for row in widget["properties"].get("metrics", [])]
    ours = [row for row in rows if not row[0].startswith("AWS/")]
    assert {(row[0], *row[2:4]) for row in ours} == {("Routines", "Stack", STACK.name)}
    return {row[1] for row in ours}


def spoil(world, guild):
    """Leave the definition that holds the secret unreadable."""
    [definition] = [d for d in world.store.query(Definition, guild["id"]) if SECRET in str(d)]
    item = definition.to_item("spoilt")._replace(body=json.dumps({"instruction": SECRET}))
    world.table.commit_each([[Action(item.key, ANY, item)]])
    world.store._cache.clear()


def test_alarms_and_widgets_name_exactly_the_ten_metrics_that_are_emitted(
    world, api, guild, agent, endpoint, metrics
):
    endpoint.will(Answer(200), Answer(500))
    api.routine(agent)
    api.routine(agent, description="Second")
    api.routine(api.agent(guild, name="Lost"), cron="30 8 * * *")
    deleted = api.routine(api.agent(guild, name="Deleted"), cron="30 8 * * *")
    api.routine(api.agent(guild, name="Spoilt"), instruction=SECRET)
    spoil(world, guild)
    world.clock.set(NINE - timedelta(minutes=30))
    world.clock.limit = world.clock.now()
    world.tick()
    world.invokes.clear()
    api.delete(path_of(deleted))

    world.run_until(NINE + timedelta(minutes=1))

    assert metrics().keys() == watched()
    assert len(watched()) == 10


def test_an_idle_stack_emits_only_its_heartbeat_and_an_empty_backlog(world, metrics):
    world.tick()

    assert metrics() == {"Ticks": [1], "BacklogAge": [0, 0]}


def test_an_outage_shows_as_backlog_and_lateness(world, api, agent, metrics):
    api.routine(agent)
    world.clock.set(NINE + timedelta(minutes=3))

    world.run_for(seconds=1)

    seen = metrics()
    assert max(seen["BacklogAge"]) == 180_000 > ALARMS["Backlog"]["Threshold"]
    assert seen["Lateness"] == [180_000]


@pytest.mark.parametrize(
    "answer", [Answer(500), Answer(503), Answer(202), Answer(body=b"\xff" * 2_000_000), HANG_UP]
)
def test_a_broken_or_slow_agent_moves_no_metric_that_pages(
    world, api, guild, agent, endpoint, metrics, answer
):
    endpoint.usual = answer
    api.routine(agent)
    api.routine(agent, description="Second")

    world.run_until(NINE + timedelta(hours=2))

    seen = metrics()
    assert [run["status"] for run in api.runs(guild)] == ["failed", "failed"]
    assert (sum(seen["Claims"]), sum(seen["BusySkips"]), sum(seen["RunsFailed"])) == (2, 1, 2)
    assert "InternalErrors" not in seen
    assert seen["Lateness"] == [0]
    assert max(seen["BacklogAge"]) < ALARMS["Backlog"]["Threshold"]


def test_a_result_sent_to_the_callback_is_counted_once(world, api, agent, endpoint, metrics):
    endpoint.will(Answer(202))
    api.routine(agent)
    world.run_until(NINE)
    wake_up = endpoint.calls[0].data

    for _ in range(2):
        reporter = api.using(wake_up["callback"]["token"])
        reporter.post(f"/api/runs/{wake_up['run_id']}/result", {"status": "succeeded"})

    assert metrics()["RunsSucceeded"] == [1]


def test_a_table_that_is_down_is_a_fault_of_ours(world, api, metrics, monkeypatch):
    def down(*_):
        raise Unavailable("Down.")

    monkeypatch.setattr(world.table, "query", down)

    api.refused(503, "GET", "/api/guilds")

    assert metrics() == {"InternalErrors": [1]}


def test_the_log_follows_a_run_and_holds_nothing_private(world, api, guild, endpoint, log):
    runner = endpoint.runner(url=f"{endpoint.url}/{SECRET}", headers={"X-Key": SECRET})
    agent = api.agent(guild, runner)
    endpoint.will(Answer(500, SECRET))
    api.routine(agent, instruction=f"Count the {SECRET}.")

    world.run_until(NINE)

    [run] = api.runs(guild)
    told = [line["message"] for line in log() if line.get("run_id") == run["id"]]
    assert sorted(told) == ["called", "claimed", "ended"]
    for private in (SECRET, agent["signing_secret"], ADMIN_TOKEN):
        assert private not in json.dumps(log())


def test_an_exception_is_logged_by_kind_and_place_but_quotes_nothing(log):
    denied = ClientError({"Error": {"Code": "AccessDenied", "Message": SECRET}}, "Invoke")
    with pytest.raises(ValidationError) as invalid:
        Definition.model_validate({"instruction": SECRET})
    assert SECRET in str(invalid.value)
    invalid.value.__cause__ = denied
    error = ExceptionGroup(SECRET, [KeyError(SECRET)])
    error.exceptions[0].__context__ = invalid.value

    logger.error("failed", exc_info=error)

    [line] = log()
    assert SECRET not in json.dumps(line)
    for kept in ("Invoke: AccessDenied", "ValidationError: Definition", "KeyError", __file__):
        assert kept in line["exception"]


def test_the_saved_queries_ask_for_lines_that_are_logged(world, api, agent, endpoint, log):
    endpoint.will(Answer(500))
    api.routine(agent)
    world.run_until(NINE)
    queries = " ".join(
        q["QueryString"] for q in STACK.resources("AWS::Logs::QueryDefinition").values()
    )

    asked = set(re.findall(r'message = "(\w+)"', queries))

    assert asked
    assert asked <= {line["message"] for line in log()}


@pytest.mark.parametrize("name", ALARMS)
def test_each_alarm_is_mailed_and_has_a_runbook_entry(name):
    assert ALARMS[name]["AlarmActions"] == [STACK.ref("Alerts")]
    assert f"\n### {name}\n" in (ROOT / "docs/operations.md").read_text()
