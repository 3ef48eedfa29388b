import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from infra.moving.crontab import read_crontab
from infra.moving.scheduler import read_schedule

SAMPLES = Path(__file__).with_name("samples")
CRONTAB = (SAMPLES / "crontab.txt").read_text()
SCHEDULE = json.loads((SAMPLES / "schedule.json").read_text())
NOW = datetime(2027, 1, 4, tzinfo=UTC)


@pytest.mark.parametrize(
    "saved",
    [CRONTAB, "\ufeff" + CRONTAB.replace("\n", "\r\n"), CRONTAB.replace("\n", " \r").rstrip()],
    ids=["clean", "windows", "old-mac"],
)
def test_a_crontab_arrives_paused_and_each_line_not_taken_has_its_reason(cli, echo, saved):
    ended = cli.run("import - --timezone america/chicago --json", piped=saved)

    left = {i["place"]: i["detail"] for i in json.loads(ended.out)["items"] if not i["id"]}
    assert ended.code == 1
    assert list(left) == ["line 1", "line 2", "line 10", "line 11", "line 13"]
    assert "5 minutes" in left["line 11"]
    assert "hunter2" not in ended.out + ended.err
    assert {
        (row["title"], row["instruction"], row["cron"], row["timezone"], row["paused_by"])
        for row in cli.json("list")
    } == {
        (
            "Morning digest",
            "/usr/local/bin/digest --date $(date +%F)",
            "0 9 * * 1-5",
            "America/Chicago",
            "import",
        ),
        (*["Résumé de la veille: 90% suffit"] * 2, "@daily", "Europe/Paris", "import"),
        ("never", "never", "0 0 31 2 *", "Europe/Paris", "import"),
    }


def test_importing_a_crontab_again_makes_no_twin_and_tells_of_another_zone(cli, echo):
    lines = "MAILTO=ops\n0 9 * * * digest\n0 9 * * * digest\n"
    cli.ok("import -", piped=lines)

    report = cli.ok("import - --timezone Asia/Tokyo", piped=lines)

    assert len(cli.json("list")) == 2
    assert "already here, with another timing: At 09:00 every day (UTC)" in report


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("CRON_TZ=Mars/Olympus\n0 9 * * * go", "CRON_TZ on line 1 names no zone"),
        ("0 0 9 * * ? go", "sixth field"),
        ("0 0 9 * * MON go", "sixth field"),
        ("0 9 * * *", "no command"),
        ("0 9 * * go now", "cannot be read as the weekday"),
        ("every day, go", "Give five fields"),
    ],
)
def test_a_line_that_could_be_misread_is_left(text, words):
    (left,) = read_crontab(text, None, system=False)

    assert words in left.reason


def test_a_system_crontabs_user_is_no_part_of_the_instruction(cli, echo, tmp_path):
    (file := tmp_path / "cron.d/report").parent.mkdir()
    file.write_text("17 * * * * root cd / && report\n")
    cli.ok("import", file)

    assert cli.json("list")[0]["instruction"] == "cd / && report"


def test_debians_preamble_is_not_taken_for_a_name():
    preamble = (
        "# Edit this file.\n#\n# 0 5 * * 1 tar -zcf home.tgz\n#\n# m h  dom mon dow   command\n"
    )
    (draft,) = read_crontab(f"{preamble}0 9 * * * go", None, system=False)

    assert draft.fields["description"] == "go"


def test_an_aws_schedule_keeps_its_days_zone_window_and_input(cli, echo):
    off = SCHEDULE | {"Name": "off", "State": "DISABLED"}
    cli.ok("import -", piped=f"```json\n{json.dumps(SCHEDULE)}\n{json.dumps([off])}\n```")
    cli.ok("resume --imported")

    row = cli.json("show weekday-report")
    assert row["label"].startswith("At 08:30 on Monday through Friday (America/Chicago)")
    assert (row["jitter_seconds"], row["instruction"]) == (900, '{"task": "report"}')
    assert (row["status"], cli.json("show off")["status"]) == ("active", "paused")


@pytest.mark.parametrize(
    ("expression", "first"),
    [
        ("cron(0 9 ? * 1 *)", ["01-10T09:00", "01-17T09:00"]),
        ("cron(0 9 ? * 7 *)", ["01-09T09:00", "01-16T09:00"]),
        ("cron(0 9 ? * L *)", ["01-09T09:00", "01-16T09:00"]),
        ("cron(0 9 ? * 6L *)", ["01-29T09:00", "02-26T09:00"]),
        ("cron(0 9 ? * 3#2 *)", ["01-12T09:00", "02-09T09:00"]),
        ("cron(0 9 ? * 4/2 *)", ["01-06T09:00", "01-08T09:00", "01-13T09:00"]),
        ("cron(0 9 ? * SAT-MON *)", ["01-04T09:00", "01-09T09:00", "01-10T09:00"]),
        ("cron(0 23-1 L * ? *)", ["01-31T00:00", "01-31T01:00", "01-31T23:00"]),
        ("cron(5/20 9 3W * ? *)", ["01-04T09:05", "01-04T09:25", "01-04T09:45", "02-03T09:05"]),
        ("cron(0 9 1/10 FEB ? 2028)", ["02-01T09:00", "02-11T09:00"]),
        ("rate(2 hours)", ["01-04T00:15", "01-04T02:15"]),
        ("at(2027-03-01T07:00:00)", ["03-01T07:00"]),
    ],
)
def test_an_aws_expression_fires_when_aws_says(api, expression, first):
    plain = {"ScheduleExpressionTimezone": "UTC", "FlexibleTimeWindow": {"Mode": "OFF"}}
    draft = read_schedule(SCHEDULE | plain | {"ScheduleExpression": expression}, 1, NOW)
    named = ("name", "description", "instruction", "paused")
    timing = {name: value for name, value in draft.fields.items() if name not in named}

    slots = api.post("/api/timings/preview", timing | {"after": NOW.isoformat(), "count": 4})[
        "next"
    ]

    assert [slot[5:16] for slot in slots[: len(first)]] == first
    assert slots[0].startswith("2028" if "2028" in expression else "2027")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"ScheduleExpression": "rate(1 minute)"}, "5 minutes"),
        ({"ScheduleExpression": "cron(0 9 * * 0 *)"}, "no weekday of AWS's"),
        ({"ScheduleExpression": "cron(0 9 * * *)"}, "six fields"),
        ({"ScheduleExpression": "cron(0 9 * * ? 2027,2029)"}, "one year"),
        ({"ScheduleExpression": None}, "get-schedule"),
        ({"FlexibleTimeWindow": {"Mode": "FLEXIBLE"}}, "MaximumWindowInMinutes"),
        ({"ScheduleExpressionTimezone": "Mars"}, "no zone"),
    ],
)
def test_an_aws_schedule_that_cannot_be_kept_is_left(changes, words):
    assert words in read_schedule(SCHEDULE | changes, 1, NOW).reason
