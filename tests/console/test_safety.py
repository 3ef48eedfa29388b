"""Proposals, attention, the log, channels, people and settings, with no browser."""

import re

from infra.local.demo import fill_if_empty
from shared.store.records.routines import Routine
from shared.store.transaction import Transaction
from tests.support.api import path_of
from tests.support.chats import Room, Tools
from tests.support.clock import NINE
from tests.support.console import Console, at
from tests.support.endpoint import Answer
from tests.support.pages import form_in, sample_pages, secret_in

MARKUP = "<i id=x>'\"&amp;{0}"
ODD = "cursor=%00%ff&agent_id=%00&schedule_id=x&status=x&days=x&reason=x&chats=" + "9" * 3000


def propose(api, guild, routine, **fields):
    coach = Tools.of(api, api.agent(guild, name="Coach", coach=True))
    coach.studio_edit_routine(action="edit", schedule_id=routine["id"], **fields)
    return api.items(f"/api/guilds/{guild['id']}/proposals")[0]


def test_a_proposal_shows_its_difference_and_is_applied(api, console, guild, agent):
    routine = api.routine(agent)
    proposal = propose(api, guild, routine, instruction="Write the short digest.")
    path = at(guild, f"proposals/{proposal['id']}")

    assert path in console.get(at(guild, "attention")).text
    assert "Write the <ins>short</ins> digest." in console.get(at(guild, "proposals")).text
    console.act(f"{path}/apply")

    assert api.get(path_of(routine))["instruction"] == "Write the short digest."
    assert "Applied by Admin" in console.get(path).words
    assert "Admin · from a proposal" in console.get(at(guild, "changes")).words


def test_a_stale_proposal_can_only_be_dismissed(api, console, guild, agent):
    routine = api.routine(agent)
    path = at(guild, f"proposals/{propose(api, guild, routine, paused=True)['id']}")
    api.patch(path_of(routine), {"description": "Newer"})

    assert f"{path}/apply" not in console.get(path).text
    console.act(f"{path}/dismiss")

    assert "Dismissed by Admin" in console.get(at(guild, "proposals"), status="dismissed").words


def test_resolving_the_shown_items_leaves_a_newer_one(world, api, console, guild, agent, endpoint):
    endpoint.usual = Answer(500)
    api.routine(agent)
    world.run_for(days=2)
    shown = re.findall(r'name="id" value="(\w+)"', console.get(at(guild, "attention")).text)
    world.run_for(days=1)

    assert "2 items are resolved" in console.act(at(guild, "attention/resolve"), id=shown).words

    [left] = api.items(f"/api/guilds/{guild['id']}/attention")
    assert "3 times in a row" in left["title"]
    assert "Resolved by Admin" in console.get(at(guild, "attention"), view="resolved").words


def test_a_channel_is_added_tried_and_never_shows_its_address(api, console, guild, inbox):
    typed = {"name": "Desk", "kind": "webhook", "url": f"{inbox.url}/hush", "notifies": "on"}

    assert 'id="url-error"' in console.act(at(guild, "channels/new"), **typed | {"url": "x"}).text
    assert secret_in(console.act(at(guild, "channels/new"), **typed)).startswith("whsec_")
    [channel] = api.items(f"/api/guilds/{guild['id']}/channels")
    path = at(guild, f"channels/{channel['id']}")
    console.act(f"{path}/edit", kind="slack", url="")

    assert "took the message" in console.act(f"{path}/test").words
    assert inbox.calls[0].path == "/hush"
    assert api.get(f"/api/guilds/{guild['id']}")["notification_channel"] == "Desk"
    for page in (at(guild, "channels"), at(guild, "changes"), f"{path}/edit"):
        assert "hush" not in console.get(page).text


def test_an_invited_person_signs_in_until_they_are_removed(api, console, guild):
    dialog = console.act(at(guild, "people/invite"), name="Analyst", role="viewer")
    link, guest = secret_in(dialog).removeprefix(api.url), Console(api)
    guest.get(link)

    joined = guest.post("/console/join", **form_in(guest.get(link)))

    me = api.using(secret_in(joined)).get("/api/me")
    assert "Analyst You Viewer" in guest.get(at(guild, "people")).words
    assert "has been used" in Console(api).get(link).words
    console.act(at(guild, f"people/{me['person_id']}/remove"))
    assert guest.get(at(guild, "people")).path == "/console/sign-in"


def test_an_operator_is_limited_only_to_agents_that_are_named(api, console, guild, agent):
    typed = {"name": "Night shift", "role": "operator", "reach": "some"}

    assert "at least one agent" in console.act(at(guild, "people/invite"), **typed).words
    console.act(at(guild, "people/invite"), **typed, agent_ids=agent["id"])

    assert "Operator · only Scribe" in console.get(at(guild, "people")).words


def test_a_token_is_shown_once_and_revoked(api, console, guild, agent):
    typed = {"name": "Deploy script", "role": "viewer", "agent_id": agent["id"]}
    token = secret_in(console.act(at(guild, "tokens/new"), **typed))

    assert api.using(token).get("/api/me")["role"] == "viewer"
    assert token not in console.get(at(guild, "tokens")).text
    console.act(at(guild, f"tokens/{token.partition('.')[0]}/revoke"))
    api.using(token).refused(401, "GET", "/api/me")


def test_an_operator_saves_settings_but_cannot_delete_the_guild(api, console, guild):
    operator, path = Console(api).sign_in(api.acting_as(guild, "operator").token), "settings"
    typed = {"usd": "5", "withdrawn_tools": "refund,\r\n wipe", "withdrawn_permissions": "full"}

    operator.post(at(guild, path), **form_in(operator.get(at(guild, path))) | typed)

    saved = api.get(f"/api/guilds/{guild['id']}")
    assert saved["budget"] == {"usd": 5, "runs": None}
    assert (saved["withdrawn_tools"], saved["withdrawn_permissions"]) == (
        ["refund", "wipe"],
        ["full"],
    )
    assert "Only an admin" in operator.act(at(guild, "settings/delete"), word="Support").words
    assert console.post(at(guild, "settings/delete"), word="Support").path == "/console/guilds/new"


def test_the_checklist_switches_on_one_and_dismisses_the_rest(world, api, console, guild, agent):
    wanted, other = (api.routine(agent, cron=f"0 {n} * * *", paused=True) for n in (9, 10))
    tx = Transaction()
    for routine in world.store.query(Routine, guild["id"]):
        tx.put(routine.but(paused="recipe"))
    world.rt.commit(tx)
    assert "2 routines are waiting" in console.get(at(guild, "checklist")).words

    console.act(at(guild, f"checklist/{wanted['id']}/resume"))
    console.act(at(guild, "checklist/dismiss"))

    assert [api.get(path_of(each))["paused_by"] for each in (wanted, other)] == [None, "person"]


def test_events_say_why_they_were_turned_away(api, console, guild, agent):
    api.routine(agent, event={"type": "ticket", "filter": {"priority": "high"}})
    for kind in ("ticket", "survey"):
        api.post(f"/api/guilds/{guild['id']}/events", {"id": kind, "type": kind, "payload": {}})

    words = console.get(at(guild, "events"), reason="filter").words

    assert "Digest: its “priority” does not match the filter" in words
    assert "survey" not in words


def test_everyones_text_stays_text(world, api, console, endpoint, inbox):
    guild = api.guild(MARKUP)
    home, person = f"/api/guilds/{guild['id']}", api.acting_as(guild, "operator", MARKUP)
    agent = person.agent(guild, endpoint.runner(), MARKUP, system_prompt=MARKUP, tools=[MARKUP])
    asking = {"tool": MARKUP, "arguments": MARKUP, "summary": MARKUP}
    endpoint.usual = Answer(body={"output": MARKUP, "memory": MARKUP})
    endpoint.will(Answer(body={"status": "waiting_for_approval", "approval": asking}))
    person.post(f"{home}/channels", {"name": MARKUP, "kind": "slack", "url": inbox.url})
    person.post(f"{home}/events", {"id": MARKUP, "type": MARKUP})
    routine = person.routine(agent, description=MARKUP, instruction=MARKUP)
    world.run_until(NINE)
    Room(world, person, agent, name=MARKUP).say(MARKUP)
    propose(api, guild, routine, description=f"New {MARKUP}")
    pages = [f"runs/{run['id']}" for run in api.runs(guild)]
    pages += [f"agents/{agent['id']}/{tab}" for tab in ("chat", "memory", "settings", "delete")]
    pages += [
        "agents",
        "runs",
        "runs?view=board",
        "runs?view=charts",
        "approvals",
        "proposals",
        "attention",
    ]
    pages += [
        "changes",
        "channels",
        "people",
        "people/invite",
        "tokens",
        "settings",
        "settings/delete",
        "events",
    ]

    for path in pages:
        page = console.get(at(guild, path))
        assert page.status_code == 200, path
        assert "&lt;i id=x&gt;" in page.text, path
        assert "<i id=x" not in page.text, path


def test_a_viewer_sees_every_page_and_is_offered_no_change(world, api):
    fill_if_empty(world.rt)
    [guild] = api.items("/api/guilds")
    viewer = Console(api).sign_in(api.acting_as(guild, "viewer").token)

    for path in sample_pages(api, guild):
        page = viewer.get(path)
        assert page.status_code == 200, path
        assert set(re.findall(r'<button[^>]*hx-post="([^"]*)"', page.text)) == set(), path
        odd = viewer.request("GET", f"{path}{'&' if '?' in path else '?'}{ODD}")
        assert odd.status_code in (200, 422), path
