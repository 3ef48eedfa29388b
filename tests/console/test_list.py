import re

import pytest

from tests.support.api import path_of
from tests.support.console import Console, at
from tests.support.endpoint import Answer

MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def agent(api, guild):
    return api.agent(guild)


@pytest.fixture
def rows(console, guild):
    return lambda **params: console.part(at(guild, "routines/rows"), **params)


@pytest.fixture
def banners(console, guild):
    return lambda **params: console.part(at(guild, "routines/banners"), **params).words


def control(console, guild, routine, name, **fields):
    return console.act(at(guild, f"controls/{routine['id']}/{name}"), **fields)


def test_each_empty_state_says_what_to_do_next(api, guild, rows):
    assert "Connect your first agent" in rows().words
    agent = api.agent(guild)
    assert "No routines yet" in rows().words
    api.routine(agent)
    assert "No routine matches This guild has 1 routine." in rows(q="absent").words


def test_a_row_has_its_countdown_and_both_zones(api, agent, console, rows):
    api.routine(agent, cron="0 9 * * *", timezone="America/New_York")
    console.cookies["routines-zone"] = "Europe%2FParis"

    assert "in 6h 0m Today 15:00 (09:00 New York) Not run yet OK" in rows().words


def test_filters_are_kept_in_the_address(api, guild, agent, rows):
    api.routine(agent, description="Awake")
    api.routine(agent, description="Asleep", paused=True)
    reply = rows(status="paused", q="", agent_id="")

    assert "Asleep" in reply.words
    assert "Awake" not in reply.words
    assert reply.headers["HX-Replace-Url"] == at(guild, "routines?status=paused")


def test_grouping_puts_each_agents_routines_together(api, guild, agent, rows):
    other = api.agent(guild, name="Archivist")
    for minute, owner in enumerate([agent, other, agent, other]):
        api.routine(owner, description=f"Job{minute}", cron=f"{minute} 9 * * *")
    titles = re.findall(r'data-row-key="Enter">(\w+)', rows(group="on").text)

    assert titles == ["Job1", "Job3", "Job0", "Job2"]


def test_more_than_a_page_is_shown_on_request(api, guild, rows):
    for number in range(2):
        owner = api.agent(guild, name=f"Agent {number}")
        for _ in range(26):
            api.routine(owner)

    assert "Showing 50 of 52" in rows().words
    assert rows(show=100).text.count("data-row ") == 52


def test_what_people_write_stays_text_on_every_page(api, console):
    guild = api.guild(MARKUP)
    agent = api.agent(guild, name=MARKUP)
    routine = api.routine(agent, description=MARKUP, instruction=MARKUP)
    api.routine(agent, description=MARKUP, cron=MARKUP, allow_never=True)
    own = f"routines/{routine['id']}"
    pages = ["routines", own, f"editor/{routine['id']}", f"connect/{agent['id']}"]
    parts = ["routines/rows?group=on", "calendar/grid", "calendar/day", "repairs", f"{own}/delete"]
    parts += [f"breaker?agent_id={agent['id']}"]

    for reply in [console.get(at(guild, each)) for each in pages] + [
        console.part(at(guild, each)) for each in parts
    ]:
        assert MARKUP in reply.words
        assert "<img src=x" not in reply.text


def test_a_viewer_sees_each_control_disabled_with_the_reason(api, guild, agent):
    routine = api.routine(agent)
    viewer = Console(api).sign_in(api.acting_as(guild, "viewer").token)
    listed = viewer.part(at(guild, "routines/rows"))
    menu = viewer.part(at(guild, f"routines/{routine['id']}/menu"))

    for name in ("Run now", "Pause", "Resume", "Edit", "Duplicate", "Reassign…", "Delete…"):
        assert f"{name} A viewer cannot make changes" in menu.words
    assert f"{routine['id']}/pause" not in listed.text
    assert "A viewer cannot" in control(viewer, guild, routine, "pause").words
    assert not api.get(path_of(routine))["paused"]


def test_the_guild_switch_holds_everything_and_says_so(api, guild, agent, console, rows, banners):
    api.routine(agent)
    api.routine(agent, paused=True)
    console.act(at(guild, "controls/switch?to=off"))

    assert "Routines off 1 paused · 1 held" in rows().words
    assert "Routines are off." in banners()
    assert "Routines off" in console.part(at(guild, "home/status")).words


def test_duplicate_reassign_skip_and_delete(api, guild, agent, console):
    routine, other = api.routine(agent), api.agent(guild, name="Archivist")
    own = at(guild, f"routines/{routine['id']}")

    assert "The copy starts paused" in control(console, guild, routine, "duplicate").words
    assert "Tomorrow 09:00" in control(console, guild, routine, "skip").words
    assert "Do not skip" in console.get(own).words
    assert "Today 09:00" in control(console, guild, routine, "unskip").words
    assert "Archivist" in console.part(f"{own}/reassign").words
    console.act(f"{own}/reassign", agent_id=other["id"])
    assert len(api.get(f"/api/agents/{other['id']}/schedules")) == 1
    console.act(f"{own}/delete")
    assert console.get(own).status_code == 404


def test_a_refused_run_links_to_the_one_in_the_way(api, guild, agent, console):
    routine = api.routine(agent)
    control(console, guild, routine, "run")
    again = control(console, guild, routine, "run")

    assert "It is already" in again.words
    assert at(guild, f"runs/{api.runs(guild)[0]['id']}") in again.text


def test_a_jobs_warning_is_read_before_it_is_paused(api, guild, console, endpoint):
    body = {"description": "Sync", "cron": "0 9 * * *", "source": "sync", "owner": {"name": "Docs"}}
    body |= {"pause_warning": "Search goes stale.", "runner": endpoint.runner()}
    job = api.post(f"/api/guilds/{guild['id']}/jobs", body)

    assert "Search goes stale." in control(console, guild, job, "pause").words
    assert (
        "Search goes stale."
        in console.act(at(guild, "controls/pause"), schedule_ids=job["id"]).words
    )
    assert "Paused." in control(console, guild, job, "pause", acknowledge="on").words
    assert "Paused" in console.get(at(guild, f"routines/{job['id']}")).words
    assert console.get(at(guild, f"editor/{job['id']}")).status_code == 200
    for part in ("routines/rows", "calendar/grid"):
        assert '<option value="sync">' in console.part(at(guild, part)).text


def test_a_routine_that_paused_itself_shows_its_error(world, api, guild, console, endpoint, rows):
    broken = api.agent(guild, endpoint.runner())
    endpoint.close()
    routine = api.routine(broken, auto_pause_after=1)
    world.run_for(hours=2)
    error = api.runs(guild)[0]["detail"]

    assert "Auto-paused" in rows().words
    assert error in rows().words
    assert error in console.get(at(guild, f"routines/{routine['id']}")).words


def test_the_health_banner_is_dismissed_until_more_is_flagged(api, guild, agent, console, banners):
    api.routine(agent, cron="0 18 30 2 *", allow_never=True)
    assert "1 routine will never run." in banners()
    console.act(at(guild, "routines/banners/flagged1x0"))
    assert "never run" not in banners()
    api.routine(agent, cron="0 18 31 4 *", allow_never=True)
    assert "2 routines will never run." in banners()


def test_stale_health_is_said_and_can_be_checked(world, api, guild, agent, console, banners):
    api.routine(agent)
    console.act(at(guild, "repairs/check"))
    world.clock.advance(days=3)
    assert "Health was last checked 3d ago" in banners()
    console.act(at(guild, "repairs/check"))
    assert "out of date" not in banners()


def test_a_repair_of_what_has_changed_since_is_left_alone(api, guild, agent, console):
    routine = api.routine(agent, cron="0 18 30 2 *", allow_never=True)
    ticked = re.findall(r'name="repairs" value="([^"]+)"', console.part(at(guild, "repairs")).text)
    api.patch(path_of(routine), {"cron": "0 7 * * *"})

    assert "1 left alone" in console.act(at(guild, "repairs"), repairs=ticked).words
    assert api.get(path_of(routine))["cron"] == "0 7 * * *"


def test_the_breaker_needs_its_word_and_its_undo_runs_out(
    world, api, guild, agent, console, banners
):
    routine = api.routine(agent)
    assert "Type the word PAUSE" in console.act(at(guild, "breaker"), confirm="yes").words
    assert not api.get(path_of(routine))["paused"]

    console.act(at(guild, "breaker"), confirm="PAUSE")
    world.clock.advance(minutes=3)
    assert "12m 0s left Undo" in banners()
    batch = re.search(r'"watching" value="(\w+)"', console.part(at(guild, "routines/banners")).text)
    world.clock.advance(minutes=13)
    assert "The time to undo the breaker is over" in banners(watching=batch[1])


def test_the_week_counts_a_frequent_routine_whole(world, api, guild, agent, console):
    api.routine(agent, description="Often", cron="*/5 * * * *")
    api.routine(agent, description="Seldom", cron="0 9 * * 3", paused=True)
    week = console.part(at(guild, "calendar/grid"), date="2027-03-10")

    assert week.words.count("288 to come") == 7
    assert 'aria-label="Seldom, Wed 10 Mar 09:00, paused"' in week.text
    assert "8 Mar – 14 Mar 2027" in week.words  # noqa: RUF001


def test_the_month_and_a_day_lead_to_the_run(world, api, guild, agent, console):
    api.routine(agent)
    world.run_for(hours=2)
    month = console.part(at(guild, "calendar/grid"), period="month")
    day = console.part(at(guild, "calendar/day"), date="2027-03-01")

    assert "1 ran 30 to come" in month.words
    assert at(guild, f"runs/{api.runs(guild)[0]['id']}") in day.text


def test_a_run_that_awaits_approval_is_not_marked_as_running(world, api, guild, endpoint, console):
    api.routine(api.agent(guild, endpoint.runner()))
    endpoint.will(Answer(body={"status": "waiting_for_approval"}))
    world.run_for(hours=2)
    week = console.part(at(guild, "calendar/grid"), date="2027-03-01")
    day = console.part(at(guild, "calendar/day"), date="2027-03-01")

    assert 'aria-label="Digest, Mon 1 Mar 09:00, needs approval"' in week.text
    assert "09:00 needs approval" in day.words


@pytest.mark.parametrize("date", ["", "soon", "0001-01-01", "9999-12-31"])
def test_an_empty_week_points_at_the_next_wake_up(api, guild, agent, console, date):
    api.routine(agent, cron="0 9 1 4 *")
    week = console.part(at(guild, "calendar/grid"), date=date).words

    assert "Nothing fires in this week The next wake-up is Thu 1 Apr 09:00." in week
