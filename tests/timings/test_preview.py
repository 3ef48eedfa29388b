import pytest

from shared.rules.cadence import label_of
from shared.rules.pace import fires_a_day
from tests.support.timings import settled

PREVIEW = "/api/timings/preview"
WINDOW = {"timezone": "europe/paris", "start": "9:00", "end": "17:00", "max_wakes": 4}
LABELS = [
    ({"cron": "*/45 * * * *"}, "At :00 and :45 of every hour"),
    ({"cron": "*/15 * * * *"}, "Every 15 minutes"),
    ({"cron": "5/15 * * * *"}, "At :05, :20, :35 and :50 of every hour"),
    ({"cron": "0 */5 * * *"}, "At 00:00, 05:00, 10:00, 15:00 and 20:00 every day"),
    ({"cron": "0 */2 * * *"}, "Every 2 hours from 00:00 to 22:00"),
    ({"cron": "*/30 9-16 * * 6,0"}, "Every 30 minutes from 09:00 to 16:30 on Saturday and Sunday"),
    ({"cron": "0 9 10 * fri"}, "At 09:00 on day 10 of the month and also on Friday"),
    ({"cron": "0 9 */15 * 2"}, "At 09:00 on day 1, 16 and 31 of the month when that is Tuesday"),
    ({"cron": "0 9 1-31 * 2"}, "At 09:00 every day"),
    ({"cron": "0 9 3 3 *"}, "At 09:00 on 3 March"),
    ({"cron": "0 9 * * 5L"}, "At 09:00 on the last Friday of the month"),
    ({"at": "2027-03-02T09:00:30Z"}, "Once, on 2 March 2027 at 09:00:30"),
    ({"rrule": "FREQ=MINUTELY;INTERVAL=7"}, "Every 7 minutes"),
    ({"rrule": "freq=monthly; byday=-1fr"}, "At 08:00 on the last Friday of the month"),
    ({"rrule": "FREQ=DAILY;BYHOUR=9;COUNT=3"}, "At 09:00 every day, 3 times from 1 March 2027"),
    ({"when": "every other Friday at 9 and 17:30"}, "At 09:00 and 17:30 on Friday, every 2 weeks"),
    (
        {"rrule": "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"},
        "At 08:00 on Monday through Friday, only the last of these in each month",
    ),
]


@pytest.mark.parametrize(("timing", "label"), LABELS)
def test_a_label_says_what_will_happen(timing, label):
    assert label_of(settled(**timing)) == f"{label} (UTC)"


def test_a_label_names_every_lasting_modifier():
    cadence = settled(
        every=900,
        timezone="Asia/Tokyo",
        active_hours={"from": "9:00", "to": "17:00", "weekdays": ["Sat", "sunday"]},
        except_dates=["2027-12-25"],
        jitter_seconds=60,
        ends_at="2028-01-01T00:00",
        max_runs=10,
    )
    assert label_of(cadence) == (
        "Every 15 minutes, only between 09:00 and 17:00 on Saturday and Sunday (Asia/Tokyo), "
        "except on 25 December 2027, up to 1 minute later, until 1 January 2028 at 00:00, "
        "for 10 runs (Asia/Tokyo)"
    )


@pytest.mark.parametrize(
    ("timing", "a_day"),
    [
        ({"cron": "*/5 * * * *"}, 288),
        ({"cron": "0 9 * * 1-5"}, 5 / 7),
        ({"cron": "0 9 29 2 *"}, 1 / 1461),
        ({"every": 420}, 1440 / 7),
        ({"every": 900, "active_hours": {"from": "09:00", "to": "17:00"}}, 32),
        ({"when": "every other Friday at 9"}, 1 / 14),
        ({"window": WINDOW}, 4),
        ({"cron": "30 */4 * * *", "timezone": "Europe/Paris"}, 6),
    ],
)
def test_fires_a_day_is_the_average(timing, a_day):
    assert fires_a_day(settled(**timing)) == pytest.approx(a_day, rel=0.003)


def test_a_save_answers_as_its_preview_did(api, agent):
    timing = {"cron": " 0  9 * *  MON-FRI", "timezone": "europe/paris"}

    preview, saved = api.post(PREVIEW, timing), api.routine(agent, **timing)

    assert preview["label"] == "At 09:00 on Monday through Friday (Europe/Paris)"
    assert preview["next"] == [f"2027-03-0{day}T08:00:00Z" for day in (2, 3, 4)]
    assert all(
        preview[name] == saved[name] for name in ("label", "next", "fires_a_day", "warnings")
    )
    assert preview["timing"]["cron"] == saved["cron"] == "0 9 * * MON-FRI"


def test_a_cadence_under_15_minutes_keeps_its_warning(api, agent):
    api.routine(agent, cron="*/10 * * * *")
    api.routine(agent, cron="*/15 * * * *")

    warned = {r["cron"]: r["warnings"] for r in api.get(f"/api/agents/{agent['id']}/schedules")}

    assert "144 a day" in warned["*/10 * * * *"][0]
    assert warned["*/15 * * * *"] == []


def test_a_window_is_previewed_as_one_draw(api):
    preview = api.post(PREVIEW, {"window": WINDOW, "count": 50})

    assert (
        preview["label"] == "Up to 4 times a day, at random between 09:00 and 17:00 (Europe/Paris)"
    )
    assert (preview["exact"], len(preview["next"])) == (False, 50)
    assert all("08:00" <= at[11:16] < "16:00" for at in preview["next"])


def test_after_is_exact_to_the_fraction(api):
    question = {"cron": "0 14 * * *", "after": "2027-06-01T13:59:59.5Z", "count": 1}
    assert api.post(PREVIEW, question)["next"] == ["2027-06-01T14:00:00Z"]


@pytest.mark.parametrize(
    ("at", "timezone", "instant"),
    [
        ("2027-03-02T09:00:00Z", "Asia/Tokyo", "2027-03-02T09:00:00Z"),
        ("2027-03-02 9:00", "Asia/Tokyo", "2027-03-02T00:00:00Z"),
        ("2027-03-02t09:00+05:30", None, "2027-03-02T03:30:00Z"),
        ("2027-03-02T09:00:00.001z", None, "2027-03-02T09:00:01Z"),
        ("2027-03-14T02:30", "America/New_York", "2027-03-14T07:00:00Z"),
        ("2027-11-07T01:30", "America/New_York", "2027-11-07T05:30:00Z"),
    ],
)
def test_a_one_off_is_one_instant_and_never_early(at, timezone, instant):
    assert settled(at=at, timezone=timezone).at == instant


def test_local_times_take_the_nearest_zone(api):
    guild = api.guild(timezone="Europe/Paris")
    agent, operator = api.agent(guild, timezone="Asia/Tokyo"), api.acting_as(guild, "operator")

    def zone_of(**more):
        return operator.post(PREVIEW, {"when": "daily at 9", **more})["timing"]["timezone"]

    assert (zone_of(), zone_of(agent_id=agent["id"])) == ("Europe/Paris", "Asia/Tokyo")


def test_a_rule_may_be_pasted_with_its_start():
    pasted = "DTSTART;TZID=America/New_York:20270104T090000\r\nRRULE:FREQ=WEEKLY\r\n"
    assert settled(rrule=pasted) == settled(
        rrule="FREQ=WEEKLY", timezone="America/New_York", starts_at="2027-01-04T09:00"
    )


def test_a_bad_timing_is_refused_by_name_and_writes_nothing(api, agent):
    path = f"/api/agents/{agent['id']}/schedules"
    for timing, code, named in [
        ({}, "unparseable", "no timing"),
        ({"cron": "0 9 * * *", "every": 900}, "unparseable", "cron and every"),
        ({"cron": "0 9 * * *", "timezone": "Mars/Base"}, "unparseable", "timezone"),
        ({"at": "2027-03-01T08:00:00Z"}, "never", "at:"),
        ({"at": "2027-03-05"}, "unparseable", "at:"),
        ({"at": "2027-03-05T09:00", "max_runs": 2}, "invalid", "max_runs"),
        ({"every": 299}, "too-frequent", "every"),
        ({"every": 299, "allow_never": True}, "too-frequent", "every"),
        ({"every": "900"}, "invalid", "every"),
        ({"rrule": "FREQ=MINUTELY;INTERVAL=4"}, "too-frequent", "rrule"),
        ({"rrule": "FREQ=DAILY;BYHOUR=0,23;BYMINUTE=1,58"}, "too-frequent", "23:58 and 00:01"),
        ({"window": WINDOW | {"end": "09:00"}}, "unparseable", "start and end"),
        ({"window": WINDOW | {"max_wakes": 97}}, "too-frequent", "holds 96"),
        ({"window": WINDOW | {"days": 5}}, "invalid", "window.days"),
        ({"every": 900, "active_hours": {"weekdays": []}}, "unparseable", "active_hours"),
        ({"every": 900, "paused_until": "2026-03-01"}, "invalid", "paused_until"),
    ]:
        body = {"description": "Digest", "instruction": "Write it.", **timing}
        refusal = api.refused(422, "POST", path, body)
        assert (refusal["code"], named in refusal["detail"]) == (code, True), refusal
    assert api.get(path) == []
