"""In a real browser, on a real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.api import ADMIN_TOKEN, path_of
from tests.support.browser import PHONE, assert_accessible, settled
from tests.support.console import at

LEAP_DAY = "0 9 29 2 *"
"""So that nothing fires by itself during a test."""


@pytest.fixture
def api(live):
    return live.api


@pytest.fixture
def agent(api, guild):
    return api.agent(guild)


@pytest.fixture
def routine(api, agent):
    return api.routine(agent, cron=LEAP_DAY)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_first_use_from_signing_in_to_a_routine(api, tabs):
    page = tabs.open(None, timezone_id="Asia/Tokyo")
    page.goto("/console/guilds/new", wait_until="commit")
    expect(page.locator("html")).to_have_attribute("data-zone", "Asia/Tokyo")
    assert_accessible(page)
    page.get_by_label("Token").fill(ADMIN_TOKEN)
    page.keyboard.press("Enter")

    expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    page.get_by_label("Name").fill("First")
    button(page, "Create guild").click()

    page.get_by_label("Echo").check()
    page.get_by_label("Name").fill("Parrot")
    button(page, "Connect").click()
    button(page, "Send a test wake-up").click()
    expect(page.locator("#trial")).to_contain_text("It answered")
    page.get_by_role("link", name="Add a routine").click()

    page.get_by_label("Description").fill("Morning digest")
    page.get_by_label("Say it in your own words").fill("weekdays at 9am")
    expect(page.locator("#preview")).to_contain_text("Monday through Friday (Asia/Tokyo)")
    page.get_by_label("Do", exact=True).fill("sum up the night")
    assert_accessible(page)
    page.get_by_label("Text", exact=True).check()
    expect(page.get_by_label("What the agent is told")).to_have_value("Do: sum up the night")
    page.keyboard.press("Control+Enter")

    expect(page.locator("#toasts")).to_contain_text("Saved. Next wake-up")
    expect(page.locator("[data-row]")).to_contain_text("Morning digest")


def test_a_browser_that_has_lost_its_key_signs_in_before_anything_is_typed(guild, page):
    page.add_init_script("if (location.host) localStorage.originKey = 'lost'")
    page.goto(at(guild, "settings"), wait_until="commit")

    expect(page).to_have_url(re.compile("sign-in.next=.*settings"))


def test_pausing_and_running_by_mouse_and_by_key(api, guild, routine, page):
    page.goto(at(guild, "routines"))
    switch = page.get_by_role("switch", name="Digest is on")
    switch.click()
    expect(switch).not_to_be_checked()
    assert api.get(path_of(routine))["paused"]
    button(page, "Controls of Digest").click()
    expect(page.locator(".menu:popover-open")).to_contain_text("It is paused already.")
    assert_accessible(page)
    page.keyboard.press("Escape")

    page.keyboard.press("ArrowDown")
    page.keyboard.press("p")
    expect(switch).to_be_checked()
    page.keyboard.press("r")
    expect(page.locator("#toasts")).to_contain_text("Running now")
    expect(page.locator("[data-row]")).to_contain_text("Succeeded")
    assert [run["trigger"] for run in api.runs(guild)] == ["manual"]

    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("e")
    expect(page.get_by_role("heading", name="Edit routine")).to_be_visible()


def test_a_selection_is_paused_together(api, guild, agent, routine, page):
    api.routine(agent, description="Second", cron=LEAP_DAY)
    page.goto(at(guild, "routines"))
    page.get_by_label("Select all").check()
    expect(page.locator("#selection")).to_contain_text("2 selected")
    button(page.locator("#selection"), "Pause").click()

    expect(page.locator(".counts")).to_have_text("2 paused")
    expect(page.locator("#selection")).to_be_hidden()


def test_review_and_fix(api, guild, agent, page):
    broken = api.routine(agent, cron="0 18 30 2 *", allow_never=True)
    page.goto(at(guild, "routines"))
    button(page, "Review and fix").click()
    expect(page.locator("#dialog ins")).to_contain_text("28 February")
    assert_accessible(page)
    button(page, "Apply the fix").click()

    expect(page.locator("#banners")).not_to_contain_text("never run")
    assert api.get(path_of(broken))["cron"] == "0 18 28 2 *"


def test_the_breaker_and_its_undo(api, guild, routine, page):
    page.goto(at(guild, "routines"))
    button(page, "Pause everything").click()
    expect(button(page, "Pause 1 routine")).to_be_disabled()
    page.keyboard.type("PAUSE")
    page.keyboard.press("Enter")

    left = page.locator("#banners time")
    expect(left).to_contain_text("left")
    expect(left).not_to_have_text(left.inner_text())
    assert api.get(path_of(routine))["paused"]
    button(page, "Undo").click()
    expect(page.locator(".counts")).to_have_text("1 active")


def test_the_calendar_keeps_the_filters_and_its_place_in_the_address(api, guild, agent, tabs):
    api.routine(agent, cron="0 9 * * *")
    api.routine(agent, description="Other", instruction="Not this.", cron="0 9 * * *")
    page = tabs.open(color_scheme="dark")
    page.goto(at(guild, "routines"))
    settled(page)
    page.keyboard.press("/")
    page.keyboard.type("digest")
    expect(page.locator("[data-row]")).to_have_count(1)
    page.get_by_role("link", name="Calendar").click()
    expect(page.locator(".week tbody tr")).to_have_count(1)

    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile(r"calendar\?q=digest&date=\d{4}-"))
    page.get_by_role("button", name=re.compile("^Digest, Tue .* 09:00, to come$")).click()
    expect(page.locator("#mark-card")).to_contain_text("Open the routine")
    assert_accessible(page)
    button(page, "Month").click()
    expect(page).to_have_url(re.compile(r"q=digest&period=month&date="))


def test_a_part_that_fails_leaves_the_others_and_can_be_tried_again(guild, routine, tabs, page):
    page.route("**/routines/rows*", lambda route: route.fulfill(status=502), times=1)
    page.goto(at(guild, "routines"))
    expect(page.locator("#results")).to_contain_text("This could not be loaded")
    expect(page.locator("#health-checked")).to_contain_text("Health last checked")

    button(page, "Try again").click()
    expect(page.locator("[data-row]")).to_have_count(1)
    assert all("502" in error for error in tabs.errors)
    tabs.errors.clear()


def test_a_viewer_on_a_phone_is_told_why_and_nothing_is_too_wide(api, guild, agent, tabs):
    routine = api.routine(agent, description="W" * 200, cron="0 9 * * *")
    page = tabs.open(api.acting_as(guild, "viewer").token, viewport=PHONE)
    for path in ("calendar", "editor", "connect", f"routines/{routine['id']}", "routines"):
        page.goto(at(guild, path))
        assert settled(page).evaluate("document.documentElement.scrollWidth") == PHONE["width"], (
            path
        )

    button(page, "New routine").click(force=True)
    expect(page.locator("#toasts")).to_contain_text("A viewer cannot make changes")
