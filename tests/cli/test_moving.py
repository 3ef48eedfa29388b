import json
from datetime import timedelta

import pytest

from shared.store.records.hooks import HookState
from shared.store.sqlite import SqliteTable
from shared.store.transaction import Transaction
from tests.support.api import path_of
from tests.support.engines import both_engines
from tests.support.terminal import Terminal
from tests.support.world import World

SLACK = "https://hooks.slack.com/services/T0/B0/channel-secret"
HOOKED = "https://agent.example.com/webhook/path-secret?k=url-secret"
HOOK = "https://h.example.com/hook-secret"
AGENT_MD = """---
name: Keeper
runner: echo
automations:
  tidy:
    schedule: daily at 07:00
    skill: sweep
---
You keep things tidy.
"""


@pytest.fixture
def far(tmp_path, monkeypatch, world):
    """Another deployment, with nothing in it."""
    table = SqliteTable(tmp_path / "far.sqlite")
    other = World(table)
    other.clock.set(world.clock.now() + timedelta(days=2))
    yield Terminal(other, monkeypatch)
    table.close()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "export.json"


@pytest.fixture
def folder(tmp_path):
    skill = tmp_path / "keeper/skills/sweep/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("Sweep under the rug too.")
    (tmp_path / "keeper/agent.md").write_text(AGENT_MD)
    return tmp_path / "keeper"


@pytest.fixture
def secrets(world, api, cli, folder):
    """Fills a guild with one of everything, and gives the secrets that went into it."""
    guild = api.guild(timezone="Europe/Paris", instruction_limit=4000, budget={"usd": 40})
    path = f"/api/guilds/{guild['id']}"
    hooked = {"kind": "webhook", "url": HOOKED}
    hooked["headers"] = {"Authorization": "Bearer header-secret"}
    model = {"kind": "model", "model": "openai:gpt-5", "api_key": "key-secret"}
    api.post(f"{path}/channels", {"name": "Ops", "kind": "slack", "url": SLACK})
    api.put(path, {"notification_channel": "Ops"})
    made = [
        api.post(f"{path}/connections", {"name": "repo", "kind": "github"}),
        api.post(f"{path}/lifecycles", {"name": "sync", "prepare_url": HOOK}),
        hook := api.agent(guild, hooked, "Hooked", tools=["send"], default_channel="Ops"),
        api.agent(guild, model, "Thinker", system_prompt="Think, café."),
        api.agent(guild, {"kind": "pull"}, "Worker", archived=True),
        scribe := api.agent(guild),
    ]
    api.put(f"/api/agents/{scribe['id']}/memory", {"text": "The last ticket was 41."})
    chat = api.post(f"{path}/chats", {"agent_ids": [scribe["id"]], "name": "Stand-up"})
    digest = api.routine(scribe, chat_id=chat["id"], max_runs=3)
    beat = api.put(f"/api/agents/{scribe['id']}/heartbeat", {"every": 43_200})
    follow = {"type": "run.succeeded", "filter": {"schedule_id": beat["id"]}}
    api.routine(scribe, description="Follow", event=follow)
    api.routine(scribe, description="Once", when="in 10 minutes")
    api.routine(scribe, description="Broken", cron="0 0 31 2 *", allow_never=True)
    api.routine(scribe, description="Resting", every=5400, paused=True, budget={"runs": 2})
    api.routine(scribe, description="Rule", when="last friday of the month at 17:00")
    window = {"timezone": "Asia/Tokyo", "start": "09:00", "end": "17:00", "max_wakes": 2}
    api.routine(hook, description="Posts", window=window, deliver_to=["Ops"], paused=True)
    synced = api.routine(
        hook, description="Sync", event={"type": "a", "connection": "repo"}, lifecycle="sync"
    )
    job = {"description": "Backup", "source": "backup", "owner": {"name": "Vault"}, "paused": True}
    made.append(api.post(f"{path}/jobs", job | {"cron": "0 3 * * *", "runner": hooked}))
    cli.ok("apply", folder)
    api.put(path, {"notification_channel": None})
    world.run_for(days=1)
    api.put(path, {"notification_channel": "Ops"})
    tx = Transaction()
    tx.put(
        HookState(guild_id=guild["id"], id=synced["id"], value={"page": 7}, as_of=world.clock.now())
    )
    world.rt.commit(tx)
    assert api.get(path_of(digest))["last_success_at"]
    shown = [each.get("signing_secret") or each["secret"] for each in made]
    given = [f"{each}-secret" for each in ("url", "path", "hook", "header", "key", "channel")]
    return [*shown, *given, api.token]


def comparable(text):
    """Without what differs by right: the guild's part of each id, and a heartbeat's whole id."""
    document = json.loads(text)
    for beat in (each for each in document["routines"] if each.get("source") == "heartbeat"):
        text = text.replace(beat["id"], "heartbeat")
    document = json.loads(text.replace(document["guild_id"][4:], ""))
    del document["exported_at"]
    for name in ("agents", "routines"):
        document[name].sort(key=lambda each: each["id"])
    return document


def by_title(cli):
    return {row["title"]: row for row in cli.json("list")}


def test_an_export_holds_no_secret_and_arrives_as_it_left(cli, far, secrets, file):
    cli.ok("export", file)
    report = far.ok("import", file)

    assert [secret for secret in secrets if secret in file.read_text() + report] == []
    assert file.stat().st_mode & 0o777 == 0o600
    assert {row["status"] for row in far.json("list")} == {"paused", "ended"}
    cures = [line.split(maxsplit=1)[1] for line in report.splitlines() if "  routines " in line]
    assert sorted(cures) == [
        "agents edit Hooked --header Authorization",
        "agents edit Hooked --set runner.url=URL",
        "agents edit Thinker --api-key -",
        "channels add Ops --kind slack --notify",
        "edit Backup --set runner.headers.Authorization=VALUE",
        "edit Backup --set runner.url=URL",
        "lifecycles edit sync --prepare URL",
        "tokens add Worker --role agent --agent Worker",
    ]
    waiting = {row["title"] for row in far.json("list --health needs-repair")}
    assert waiting == {"Posts", "Sync", "Backup"}

    for cure in cures:
        far.ok(cure.replace("=URL", f"={HOOKED}").replace(" URL", f" {HOOK}"), piped=SLACK)

    assert far.json("list --health needs-repair") == []
    assert comparable(far.ok("export")) == comparable(file.read_text())


def test_a_moved_routine_goes_on_from_where_it_was(cli, far, secrets, file):
    before = by_title(cli)
    cli.ok("export", file)
    far.ok("import", file)
    far.ok("resume --imported")
    far.world.run_for(days=1)

    after = by_title(far)
    first = far.json("runs Digest")[-1]
    assert f'"previous_run_at": "{before["Digest"]["last_run_at"]}"' in first["message"]
    assert after["Digest"]["runs_left"] == before["Digest"]["runs_left"] - 1 == 1
    assert far.api.get(f"/api/chats/{after['Digest']['chat_id']}")["messages"] == 1
    assert len(far.json("runs Follow")) == len(far.json("runs Heartbeat")) == 2
    assert far.json("runs Once") == far.json("runs Resting") == []
    assert after["Broken"]["health"]["status"] == "never-runs"
    assert far.ok("agents memory Scribe") == "The last ticket was 41.\n"
    assert far.api.get(f"{path_of(after['Sync'])}/hook-state")["state"] == {"page": 7}


@pytest.mark.parametrize("steps", [("import", "apply"), ("apply", "import")])
def test_an_import_and_an_apply_make_no_twin_of_an_automation(cli, far, guild, folder, file, steps):
    cli.ok("apply", folder)
    cli.world.run_for(days=1)
    cli.ok("export", file)
    far.ok("guilds add Production")

    for step in steps:
        far.ok(step, file if step == "import" else folder)

    (tidy,) = far.json("list")
    assert tidy["last_run_at"] == cli.json("show tidy")["last_run_at"] is not None
    assert len(far.json("agents")) == 1


def test_a_dry_run_or_a_second_import_changes_nothing(cli, far, secrets, file):
    cli.ok("export", file)
    far.ok("guilds add Production")

    report = far.ok("import --dry-run", file)

    assert "Would import 1 connection, 1 lifecycle, 5 agents, 1 text, 1 chat, 11 routines" in report
    assert "whsec_" not in report
    assert (far.json("agents"), far.json("guilds")[0]["timezone"]) == ([], None)
    far.ok("import", file)
    for side in (cli, far):
        log = f"/api/guilds/{side.json('guilds')[0]['id']}/changes"
        before = side.api.get(log)
        assert "Imported nothing. Already here" in side.ok("import", file)
        assert side.api.get(log) == before


def test_a_guild_in_use_keeps_its_settings_and_a_utc_routine_stays_in_utc(
    api, cli, far, echo, file
):
    left = api.routine(echo, rrule="FREQ=DAILY;BYHOUR=9;BYMINUTE=0")
    cli.ok("guilds edit --set budget.runs=1")
    cli.ok("export", file)
    far.ok("guilds add Production --timezone Asia/Tokyo")
    far.ok("agents add Other --echo")

    assert "keeps its own budget" in far.ok("import", file)
    assert far.json("guilds")[0]["budget"] is None
    assert far.json("show Digest")["label"] == left["label"]


@both_engines
def test_a_move_never_widens_frozen_permissions(api, cli, far, guild, file):
    agent = api.agent(guild, tools=["read"])
    api.routine(agent, permissions="full")
    api.patch(f"/api/agents/{agent['id']}", {"tools": ["read", "wire_money"]})
    cli.ok("export", file)
    far.ok("import", file)

    assert far.api.get(f"{path_of(far.json('show Digest'))}/permissions")["allowed_tools"] == [
        "read"
    ]


def test_what_cannot_be_reached_from_there_is_listed_and_follows_once_it_can(
    api, cli, far, guild, agent, file
):
    api.routine(agent)
    api.routine(api.agent(guild, name="Other"), description="Fine")
    cli.ok("export", file)
    far.world.rt = far.world.rt.__class__(
        **vars(far.world.rt) | {"settings": far.world.rt.settings.but(reach="public")}
    )

    ended = far.run("import", file)

    assert ended.code == 1
    assert 'Agent "Scribe"\n    runner.url' in ended.out
    assert set(by_title(far)) == {"Fine"}
    far.ok("agents add scribe --webhook https://agent.example.com/wake")
    far.ok("import", file)
    assert far.json("show Digest")["agent"]["name"] == "scribe"


def test_a_full_guild_of_long_routines_moves_within_the_size_limits(cli, far, file):
    agents = [
        {"id": f"agt_{n:020}", "name": f"Agent {n}", "runner": {"kind": "echo"}} for n in range(10)
    ]
    routines = [
        {"id": f"sch_{n:020}", "agent_id": agents[n % 10]["id"], "description": f"Task {n}"}
        | {"instruction": f"{n:03}" + "語" * 2497, "cron": "0 9 * * *"}
        for n in range(501)
    ]
    text = {"agent_id": agents[0]["id"], "sort": "skill", "name": "long", "text": "🙂" * 64_000}
    heading = {"format": "routines-export", "version": 1, "guild_id": f"gld_{0:010}"}
    settings = [{"name": "Large", "instruction_limit": 8000}]
    file.write_text(
        json.dumps(
            heading
            | {"settings": settings, "agents": agents, "texts": [text], "routines": routines}
        )
    )

    ended = cli.run("import", file)
    exported = json.loads(cli.ok("export"))

    assert ended.code == 1
    assert "has 50 routines, the most it can" in ended.out
    assert [each["instruction"] for each in exported["routines"]] == [
        each["instruction"] for each in routines[:500]
    ]
    assert exported["texts"][0]["text"] == text["text"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:-20], "This is not valid JSON"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade"),
        (
            lambda text: text.replace('"routines":', '"rotuines":'),
            "rotuines: An export has no such",
        ),
        (
            lambda text: text.replace('"cron":', '"cron": "@daily", "cron":'),
            "'cron' is given twice",
        ),
        (lambda text: text.replace('"cron":', '"corn":'), "corn: There is no such field"),
        (lambda text: "[" * 100_000, "nests too deep"),
    ],
)
def test_a_damaged_export_is_refused_in_words(api, cli, far, echo, file, change, words):
    api.routine(echo)
    file.write_text(change(cli.ok("export")))

    ended = far.run("import", file)

    assert ended.code == 1
    assert words in ended.out + ended.err


def test_only_a_guilds_own_operator_imports_and_only_its_own_people_export(api, guild, echo):
    path, other = f"/api/guilds/{guild['id']}", api.guild("Sales")
    theirs = {"id": api.agent(other)["id"], "name": "Theirs", "runner": {"kind": "echo"}}
    body = {"contents": {"agents": [theirs]}}

    api.acting_as(guild, "viewer").refused(403, "POST", f"{path}/import", body)
    api.acting_as(other, "operator").refused(404, "GET", f"{path}/export/agents")
    api.acting_as(guild, "agent", agent_id=echo["id"]).refused(403, "GET", f"{path}/export/agents")
    assert api.post(f"{path}/import", body)["items"][0]["outcome"] == "not-taken"
