import json
import re
import subprocess
import sys

import pytest

from infra.cli.main import commands
from tests.support.api import path_of
from tests.support.endpoint import Answer
from tests.support.server import ROUTINES

HOSTILE = "[bold]x[/] :smile: \x1b]0;t\x07\x9b2J\u202e"
SHOWN = r"[bold]x[/] :smile: \x1b]0;t\x07\x9b2J\u202e"


def uncoloured(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def test_from_nothing_to_a_routines_answer_by_names_alone(cli):
    assert "routines guilds add" in cli.refused("list")
    cli.ok("guilds add Support --timezone Europe/Paris")
    cli.ok("agents add Scribe --echo")
    added = cli.ok("add 'Morning digest' --when 'weekdays at 9' -i -", piped="Sum it up.\r\n")
    cli.ok("edit 'morning  DIGEST' --name Digest --set budget.runs=3 --when 'daily at 8'")

    assert "At 09:00 on Monday through Friday (Europe/Paris)" in added
    assert '"instruction": "Sum it up."' in cli.ok("run digest --wait")
    row = cli.json("show digest")
    assert (row["budget"]["runs"], row["label"]) == (3, "At 08:00 every day (Europe/Paris)")
    assert "Sum it up." in cli.ok("show", row["last_run_id"])
    assert "--yes" in cli.refused("delete digest")
    cli.refused("delete digest", typed="n\n")
    cli.ok("delete digest", typed="y\n")
    assert cli.json("list") == []


def test_an_unclear_name_is_never_guessed(api, cli, guild, echo):
    api.routine(echo)
    other = api.routine(api.agent(guild, name="Other"))

    assert f"{other['id']} (Other)" in cli.refused("pause digest")
    assert 'Did you mean "Digest"' in cli.refused("pause dgest --agent other")
    assert "There is no routine" in cli.refused("pause caf\udce9")
    assert "--agent" in cli.refused("add New --when daily")
    cli.ok("pause digest --agent other")
    api.guild("Sales")
    assert "--guild" in cli.refused("list")
    assert cli.json("show", other["id"])["paused"]
    assert [each["name"] for each in cli.json("agents --guild sales list")] == []


def test_pausing_and_resuming_twice_is_no_failure_but_an_ended_routine_is(world, api, cli, echo):
    api.routine(echo)
    api.routine(echo, description="Once", when="in 10 minutes")
    world.run_for(minutes=11)

    assert cli.ok("pause digest") == 'Paused "Digest".\n'
    assert cli.ok("pause digest") == '"Digest" is already paused.\n'
    assert "Next run" in cli.ok("resume digest")
    assert "already active" in cli.ok("resume digest")
    assert 'Left "Once"' in cli.refused("resume once")
    cli.ok("pause digest --until 2100-01-01")
    assert cli.json("show digest")["paused_until"] == "2100-01-01T00:00:00Z"
    cli.ok("pause digest")
    assert cli.json("show digest")["paused"]


def test_a_job_is_handled_by_name_and_its_warning_is_read_first(api, cli, guild):
    job = {"description": "Backup", "source": "backup", "owner": {"name": "Vault"}}
    job |= {"cron": "0 3 * * *", "runner": {"kind": "echo"}, "pause_warning": "Backups stop."}
    api.post(f"/api/guilds/{guild['id']}/jobs", job)

    assert "Backups stop." in cli.refused("pause backup")
    cli.ok("pause backup --yes")
    cli.ok("edit backup --cron '0 4 * * *'")
    cli.ok("run backup --wait")
    assert re.search(r"Backup +backup +At 04:00 .* paused +succeeded", cli.ok("list"))


def test_waiting_prints_what_a_channel_would_get(api, cli, agent, endpoint):
    api.routine(agent)
    endpoint.will(Answer(body="[SEND] Three new tickets."), Answer(body="[SILENT]"))

    assert [cli.ok("run digest --wait").strip() for _ in range(2)] == ["Three new tickets.", ""]


def test_waiting_exits_as_the_run_does(api, cli, guild, agent, endpoint):
    api.routine(agent)
    api.routine(api.agent(guild, {"kind": "pull"}, "Away"), description="Stuck")
    endpoint.usual = Answer(500, "Out of paper")

    assert "agent-error" in cli.refused("run digest --wait")
    assert cli.run("run stuck --timeout 5").code == 3
    cli.ok("cancel stuck")
    assert [run["description"] for run in cli.json("runs --status cancelled")] == ["Stuck"]


def test_following_prints_each_run_once_for_each_status(world, api, cli, echo):
    api.routine(echo, every=3600)
    world.run_for(hours=1)
    hours = iter(range(3))

    def an_hour_passes(_):
        if next(hours, None) is None:
            raise KeyboardInterrupt
        world.run_for(hours=1)

    cli.on_pause = an_hour_passes
    ended = cli.run("runs --follow --json")

    runs = [json.loads(line) for line in ended.out.splitlines()]
    assert ended.code == 130
    assert [run["id"] for run in runs] == [run["id"] for run in cli.json("runs")][::-1]
    assert len(runs) == 4


def test_the_calendar_and_why_tell_what_ran(world, api, cli, echo):
    api.routine(echo)
    api.routine(echo, description="Often", cron="0 * * * *")
    world.run_for(days=1)
    day = cli.json("runs digest")[0]["scheduled_for"][:10]

    agenda = cli.ok("calendar --days 2 --from", day)

    assert re.search(r"09:00 +Digest +Scribe +ran", agenda)
    assert re.search(r"00:00-23:00 +Often +Scribe +\d+ ran, \d+ upcoming", agenda)
    assert "09:00" in cli.ok("why digest", day)
    assert "--from" in cli.refused("calendar --from soon")


def test_the_calendar_says_that_a_run_waits_for_approval(world, api, cli, guild, endpoint):
    api.routine(api.agent(guild, endpoint.runner()))
    endpoint.will(Answer(body={"status": "waiting_for_approval"}))
    world.run_for(hours=2)
    day = cli.json("runs")[0]["scheduled_for"][:10]

    assert re.search(r"09:00 +Digest +Scribe +waiting for approval", cli.ok("calendar --from", day))
    assert cli.json("calendar --from", day)["occurrences"][0]["outcome"] == "running"
    assert "Is waiting for approval" in cli.ok("why Digest", day)


def test_a_pause_lasts_until_a_moment_in_words(api, cli, echo):
    routine = api.routine(echo)

    cli.ok("pause digest --until 'once on 3 March 2099 at 9am in Asia/Tokyo'")

    assert api.get(path_of(routine))["paused_until"] == "2099-03-03T00:00:00Z"
    for words in ("soon", "every day at 9"):
        assert "--until: Give one moment" in cli.refused("pause digest --until", words)


def test_show_has_the_settings_as_edit_takes_them(api, cli, echo):
    api.routine(echo)

    cli.ok("edit digest --set budget.usd=2 --set expect_success_within=93600")

    assert "expect_success_within=93600, budget.usd=2\n" in cli.ok("show digest")


def test_a_repair_names_the_zone_of_its_times(api, cli, echo):
    api.routine(echo, cron="0 0 30 2 *", timezone="Asia/Tokyo", allow_never=True)

    assert re.search(r"Next +.* 27 Feb .*15:00 \(UTC\)", cli.ok("fix --dry-run"))


def test_stop_all_takes_the_word_and_undo_takes_it_back(api, cli, guild, echo):
    routine = api.routine(echo)

    cli.refused("stop-all")
    cli.refused("stop-all", typed="y\n")
    assert "pauses 1 routine" in cli.ok("stop-all --dry-run")
    assert not api.get(path_of(routine))["paused"]
    cli.ok("stop-all", typed="PAUSE\n")
    assert api.get(path_of(routine))["paused"]
    cli.api = api.acting_as(guild, "operator")
    assert "someone else's" in cli.refused("undo")
    cli.api = api
    assert "Restored 1 routine" in cli.ok("undo")
    assert "nothing to undo" in cli.refused("undo")


def test_fix_shows_the_repair_first_and_fails_while_any_is_left(api, cli, echo):
    api.routine(echo, cron="0 9 31 2 *", allow_never=True)

    assert "28 February" in cli.ok("fix --dry-run")
    cli.refused("fix")
    assert cli.json("fix --yes")["count"] == 1
    assert cli.ok("fix") == "Nothing needs fixing.\n"
    api.routine(echo, description="Hooked", lifecycle="gone")
    ended = cli.run("fix --yes")
    assert (ended.code, 'no lifecycle called "gone"' in ended.out) == (1, True)


def test_a_failure_is_listed_for_attention_until_it_is_resolved(world, api, cli, agent, endpoint):
    endpoint.usual = Answer(500, "Out of paper")
    api.routine(agent)
    world.run_for(days=1)

    assert '"Digest"' in cli.ok("attention")
    assert cli.ok("resolve", cli.json("attention")[0]["id"]) == "Resolved 1 item.\n"
    assert cli.json("attention") == []
    api.routine(agent, description="Another")
    world.run_for(days=1)
    assert len(cli.json("resolve another")) == 1
    assert [item["title"][:8] for item in cli.json("resolve --all")] == ['"Digest"']


@pytest.mark.parametrize(("verb", "approved"), [("approve", True), ("deny", False)])
def test_a_decision_shows_what_is_asked_and_lets_the_run_go_on(
    world, api, cli, agent, endpoint, verb, approved
):
    api.routine(agent)
    endpoint.usual = Answer(202)
    run = cli.json("run digest")
    world.run_for(seconds=1)
    callback = endpoint.calls[-1].data["callback"]
    asking = {
        "status": "waiting_for_approval",
        "approval": {"tool": "refund", "arguments": {"usd": 40}},
    }
    api.using(callback["token"]).post(f"/api/runs/{run['id']}/result", asking)

    assert f"routines approve {run['id']}" in cli.ok("attention")
    assert '{"usd": 40}' in cli.ok(f"{verb} --note Fine", typed="y\n")
    decision = api.get(f"/api/runs/{run['id']}/approval")["decision"]
    assert (decision["approved"], decision["note"]) == (approved, "Fine")
    assert "No run is waiting" in cli.refused(verb)


def test_the_command_that_attention_gives_applies_a_proposal(api, cli, guild, echo):
    routine = api.routine(echo)
    coach = api.acting_as(guild, "agent", agent_id=api.agent(guild, name="Coach", coach=True)["id"])
    edit = {"action": "edit", "schedule_id": routine["id"], "instruction": "Be brief."}
    coach.post("/api/tools/studio_edit_routine", edit)

    shown = cli.ok(re.search(r"routines (approve \S+)", cli.ok("attention"))[1], typed="y\n")

    assert re.search(r'"Write the digest."\s+-> "Be brief."', shown)
    assert api.get(path_of(routine))["instruction"] == "Be brief."


def test_a_chat_goes_on_until_a_new_one_is_asked_for(api, cli, guild, echo):
    assert cli.ok("chat scribe hello there") == "hello there\n"
    assert cli.ok("chat", piped="two\nlines") == "two\nlines\n"
    assert cli.ok("chat", typed="again\n").endswith("Scribe\nagain\n\n")
    cli.ok("chat scribe --new hello")

    assert [chat["messages"] for chat in api.items(f"/api/guilds/{guild['id']}/chats")] == [2, 6]


def test_a_token_is_alone_on_standard_output_and_can_be_revoked(api, cli, echo):
    token = cli.ok("tokens add Reader --role viewer").strip()

    assert api.using(token).get("/api/me")["role"] == "viewer"
    assert token not in cli.ok("tokens")
    cli.ok("tokens revoke reader --yes")
    api.using(token).refused(401, "GET", "/api/me")


def test_a_channels_test_exits_as_the_send_does(cli, guild, inbox):
    assert "whsec_" in cli.ok("channels add Ops --notify", piped=inbox.url)
    cli.ok("channels test ops")
    inbox.usual = Answer(500)
    cli.refused("channels test ops")
    assert cli.json("channels add Team --url https://hooks.slack.com/services/a")["kind"] == "slack"
    assert cli.json("guilds")[0]["notification_channel"] == "Ops"


def test_giving_one_header_keeps_the_others(cli, guild, endpoint):
    cli.ok("agents add Hooked --header 'X-One: 1' --webhook", endpoint.url)
    cli.ok("agents edit hooked --header X-Two", piped="2\n")
    cli.ok("agents test hooked")

    assert (endpoint.calls[-1].headers["x-one"], endpoint.calls[-1].headers["x-two"]) == (
        "1",
        "2",
    )


def test_what_users_and_agents_wrote_stays_text(api, cli, guild):
    api.routine(api.agent(guild, name=HOSTILE), description=HOSTILE, instruction=HOSTILE)
    run = cli.json("run --wait", HOSTILE)
    day = run["scheduled_for"][:10]
    lines = [["list"], ["agents"], ["runs"], ["show", HOSTILE], ["show", run["id"]]]
    lines += [["calendar", "--from", day], ["why", HOSTILE], ["chat", HOSTILE, HOSTILE]]

    for command in [*lines, ["pause", HOSTILE], ["show", "nothing"]]:
        ended = cli.run("", *command, width=250)
        text = uncoloured(ended.out + ended.err)
        assert SHOWN in text, command
        assert not re.search("[\x1b\x07\x9b\u202e]", text), command
    printed = cli.ok("list --json")
    assert printed.isascii()
    assert json.loads(printed)[0]["title"] == HOSTILE


@pytest.mark.parametrize("width", [24, 40, 80, 200])
def test_a_table_fits_the_terminal_and_keeps_what_matters(api, cli, echo, width):
    api.routine(echo, description="週次の報告をまとめて全員に送る長い名前の仕事 with a long tail")

    lines = uncoloured(cli.ok("list", width=width)).splitlines()

    assert max(len(line) + len(re.findall("[\u3000-\u9fff]", line)) for line in lines) <= width
    assert "active" in "".join(lines)
    assert ("sch_" in "".join(lines)) == (width in (24, 40, 200))


def test_next_needs_no_server(cli):
    cli.api = cli.api.using("unused")

    found = cli.json("next weekdays at 9 -n 2 --timezone Europe/Paris --after '2027-03-26 08:00'")

    assert found["next"] == ["2027-03-26T08:00:00Z", "2027-03-29T07:00:00Z"]
    assert "Try" in cli.refused("next whenever")


def test_every_command_has_help(cli):
    listing = cli.ok("--help")

    for name in commands():
        assert f"  {name} " in listing
        assert cli.ok(name, "--help").startswith("Usage:")


@pytest.mark.parametrize("words", [[], ["add"]])
def test_help_imports_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", ROUTINES, *words, "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert "infra.cli.options" in imported
    assert not re.findall(r"\| +(pydantic|rich|urllib3|yaml|boto3)$", imported, re.MULTILINE)
