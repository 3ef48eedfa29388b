"""Approvals, chats and invitations, in a browser."""

import re

from playwright.sync_api import expect

from tests.support.browser import PHONE, Tabs, assert_accessible
from tests.support.chats import REMINDER, calling, routines_of
from tests.support.console import at
from tests.support.endpoint import Answer
from tests.support.pages import sample_pages
from tests.support.server import eventually

ASKING = {"status": "waiting_for_approval", "approval": {"tool": "refund", "arguments": {"usd": 9}}}


def test_an_operator_approves_from_the_inbox_and_watches_the_run_finish(live, page, endpoint):
    api, guild = live.api, live.api.guild()
    agent = api.agent(guild, endpoint.runner(), tools=["refund"])
    endpoint.will(Answer(body=ASKING), Answer(body="Refunded."))
    api.post(f"/api/agents/{agent['id']}/schedules/{api.routine(agent)['id']}/run")
    eventually(lambda: api.runs(guild, status="waiting_for_approval"))

    page.goto(at(guild, "attention"))
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("heading", name="Wants to use refund")).to_be_visible()
    page.get_by_label("A note for the agent").fill("Just this once.")
    page.get_by_role("button", name="Approve").click()

    expect(page.get_by_role("region", name="Output")).to_contain_text("Refunded.")
    expect(page.get_by_role("region", name="Timeline")).to_contain_text("Approved by Admin")
    expect(page.locator("#attention-count")).to_be_empty()
    assert "Just this once." in endpoint.calls[1].body.decode()


def test_a_routine_is_made_by_asking_in_a_chat(live, page, endpoint):
    api, guild = live.api, live.api.guild()
    agent = api.agent(guild, endpoint.runner(), toolset="compact")
    endpoint.will(calling(api, "schedule_routine", **REMINDER), Answer(body="Any time."))

    page.goto(at(guild, f"agents/{agent['id']}/chat"))
    box, thread = page.get_by_role("textbox"), page.get_by_role("region", name="Messages")
    box.fill("Remind me every Monday at 9 to send the report.")
    box.press("Enter")
    made = thread.get_by_role("link", name=re.compile("^Created"))
    expect(made).to_be_visible()
    box.fill("Thanks.")
    box.press("Enter")
    expect(thread).to_contain_text("Any time.")
    expect(box).to_be_empty()
    expect(box).to_be_focused()
    expect(page.locator("#chat-news")).to_contain_text("Any time.")
    made.click()

    [routine] = routines_of(api, agent)
    assert routine["cron"] == "0 9 * * 1"
    expect(page.get_by_role("heading", level=1)).to_contain_text(routine["description"])


def test_an_invitation_is_made_in_a_dialog_and_accepted_on_a_phone(live, tabs, page):
    page.goto(at(live.api.guild(), "people"))
    page.get_by_role("button", name="Invite someone").click()
    page.get_by_label("Name").fill("Analyst")
    assert_accessible(page)
    page.get_by_role("button", name="Make their link").click()
    link = page.get_by_role("dialog").locator("code").inner_text()
    expect(page.locator("#view")).to_contain_text("Link unused")

    guest = tabs.open(None, viewport=PHONE)
    guest.goto(link)
    assert_accessible(guest)
    guest.get_by_role("button", name="Accept and sign in").click()
    guest.get_by_role("link", name="Continue").click()

    expect(guest.get_by_role("heading", level=1)).to_have_text("Routines")


def test_every_page_of_the_sample_is_accessible_and_fits_a_phone(browser, server):
    [guild] = server.start("--demo").api.items("/api/guilds")
    tabs = Tabs(browser, server.url)
    light, dark = tabs.open(), tabs.open(color_scheme="dark")

    for number, path in enumerate(sample_pages(server.api, guild)):
        page = dark if number % 2 else light
        page.goto(path)
        assert_accessible(page)
        size = page.viewport_size
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        page.set_viewport_size(size)

    tabs.close()
    assert tabs.errors == []
