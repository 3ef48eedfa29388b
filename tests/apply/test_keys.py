"""Each key of an agent.md has its effect."""

import json
from pathlib import Path

from tests.support.api import path_of
from tests.support.models import model_runner, says

EXAMPLE = Path(__file__).parents[2] / "examples" / "support-team"


def run_now(world, routine):
    world.api.post(f"{path_of(routine)}/run")
    world.drain()


def test_scheduled_work_wakes_the_agent_with_its_skill_and_its_key(world, agent, endpoint, files):
    files.write("""
        timezone: America/Chicago
        automations:
          morning-brief:
            schedule: daily at 08:00
            message: Prepare the morning brief.
            skill: morning-brief
            idempotency: starter-agent:morning-brief
          monthly-review:
            schedule:
              cron: "0 9 1 * *"
              timezone: America/Chicago
    """)

    assert files.apply()["notices"] == []
    world.run_for(hours=8)

    brief, review = (call.data for call in endpoint.calls)
    assert brief["idempotency_key"] == "starter-agent:morning-brief:2027-03-01T14:00:00Z"
    assert '"skill": "morning-brief"' in brief["message"]
    assert review["scheduled_for"] == "2027-03-01T15:00:00Z"
    assert "monthly-review" in review["instruction"]


def test_a_trigger_hears_its_connection_and_its_filter(world, api, guild, agent, endpoint, files):
    files.write("""
        capabilities:
          - mirror
        mutability:
          automations: approval
        automations:
          review-training:
            trigger: mirror.source.changed
            connection: mirror
            filter:
              provider: strava
            skill: daily-performance-review
            delivery: silent
    """)
    files.apply()

    for provider in ("garmin", "strava"):
        event = {"id": provider, "type": "mirror.source.changed", "connection": "mirror"}
        api.post(f"/api/guilds/{guild['id']}/events", event | {"payload": {"provider": provider}})
    world.drain()

    [call] = endpoint.calls
    assert "strava" in call.data["message"]
    assert call.data["capabilities"] == ["mirror"]
    assert files.routines()["review-training"]["delivery"] == "silent"
    assert files.agents()["Scribe"]["mutability"] == "approval"


def test_a_new_agent_gets_echo_and_an_unknown_lifecycle_needs_repair(files):
    files.write("""
        automations:
          review-training:
            trigger: mirror.source.changed
            lifecycle: coachgpt.training-review
    """)

    notices = files.apply()["notices"]

    assert [notice["field"] for notice in notices] == ["runner", "lifecycle"]
    assert files.agents()["scribe"]["runner"] == {"kind": "echo"}
    assert files.routines()["review-training"]["health"]["status"] == "needs-repair"


def test_secrets_come_from_the_environment_and_go_nowhere_else(world, files, endpoint):
    files.environment = {"URL": endpoint.url, "TOKEN": "first-secret\n", "OPS": "path-secret"}
    file = files.write("""
        runner:
          kind: webhook
          url: ${URL}/wake
          headers:
            Authorization: Bearer ${TOKEN}
        channels:
          ops:
            kind: webhook
            url: ${URL}/${OPS}
        automations:
          brief: {schedule: hourly, message: "Print ${TOKEN}."}
    """)
    written, replies = file.read_bytes(), [files.apply()]
    assert files.actions() == []

    files.environment["TOKEN"] = "second-secret"
    replies.append(files.apply())
    run_now(world, files.routines()["brief"])

    woken, delivered = endpoint.calls
    assert woken.headers["authorization"] == "Bearer second-secret"
    assert woken.data["instruction"] == "Print ${TOKEN}."
    assert delivered.path == "/path-secret"
    assert "-secret" not in json.dumps([replies, files.log(), files.agents()])
    assert file.read_bytes() == written


def test_a_model_run_loads_the_texts_that_its_automation_names(world, files, endpoint):
    endpoint.usual = says("Done.")
    files.write(f"""
        ---
        runner: {json.dumps(model_runner(endpoint))}
        automations:
          own: {{schedule: hourly, skill: brief, playbook: outage}}
          lent: {{schedule: hourly, subagent: scout, skill: unwritten}}
        ---
        PARENT
    """)
    files.write("---\nname: brief\n---\nPARENT'S SKILL", "scribe/skills/brief/SKILL.md")
    playbook = files.write("PLAYBOOK", "scribe/playbooks/outage.md")
    files.write("CHILD'S SKILL", "scribe/subagents/scout/skills/brief.md")
    files.write(
        """
        ---
        model: tiny
        automations:
          own: {schedule: hourly, skill: brief, playbook: outage, idempotency: key}
        ---
        CHILD
        """,
        "scribe/subagents/scout/agent.md",
    )

    assert [notice["field"] for notice in files.apply()["notices"]] == ["skill"]
    routines = files.routines()
    for name in ("own", "lent", "scout/own"):
        run_now(world, routines[name])
    playbook.unlink()
    assert files.actions() == [("delete", "outage")]
    run_now(world, routines["own"])

    prompts = [call.json["messages"][0]["content"] for call in endpoint.calls]
    assert [[line for line in each.split("\n") if line.isupper()] for each in prompts] == [
        ["PARENT", "PARENT'S SKILL", "PLAYBOOK"],
        ["CHILD"],
        ["CHILD", "CHILD'S SKILL", "PLAYBOOK"],
        ["PARENT", "PARENT'S SKILL"],
    ]
    assert [call.json["model"] == "tiny" for call in endpoint.calls] == [False, True, True, False]
    assert routines["scout/own"]["idempotency"] == "scout/key"


def test_a_subagent_has_its_own_route_and_with_a_runner_is_an_agent(api, guild, files, endpoint):
    for name in ("ops", "lab"):
        channel = {"name": name, "kind": "webhook", "url": endpoint.url}
        api.post(f"/api/guilds/{guild['id']}/channels", channel)
    hourly = "automations:\n  look: {schedule: hourly}\n"
    files.write(hourly + "channels: ops\ntimezone: Asia/Tokyo")
    files.write(hourly + "channels: [lab]", "scribe/subagents/scout/agent.md")
    files.write(hourly, "scribe/subagents/scout/subagents/cub/agent.md")
    files.write(
        "runner: pull\nautomations:\n  dig: {schedule: hourly}", "scribe/subagents/mole/agent.md"
    )

    files.apply()

    assert {
        name: (each["agent"]["name"], each["subagent"], each["deliver_to"], each["timezone"])
        for name, each in files.routines().items()
    } == {
        "look": ("scribe", None, [], "Asia/Tokyo"),
        "scout/look": ("scribe", "scout", ["lab"], "Asia/Tokyo"),
        "scout/cub/look": ("scribe", "scout/cub", ["lab"], "Asia/Tokyo"),
        "dig": ("scribe/mole", None, [], "Asia/Tokyo"),
    }
    assert files.agents()["scribe"]["default_channel"] == "ops"


def test_the_example_is_applied_from_a_terminal(cli, guild, tmp_path):
    (tmp_path / "agent.md").write_text("timezon: UTC")

    applied = cli.ok("apply --paused", EXAMPLE)
    listed = cli.ok("checklist --dismiss monthly-review")
    refused = cli.run("compile", tmp_path / "agent.md")

    assert '+ create automation "researcher/follow-up" of "Triage"' in applied
    assert listed.count("[ ] ") == 3
    assert (refused.code, refused.out) == (1, "")
    assert refused.err.endswith("1: timezon: There is no such key here. Did you mean timezone?\n")
