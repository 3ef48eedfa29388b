import base64
import gzip
import re
from importlib import import_module
from pkgutil import iter_modules

import pytest
import requests

from functions.api import handler
from functions.api.console import pages
from functions.api.console.catalogue import t
from functions.api.console.routing import inside
from shared.operations.sessions import make_admin_link
from tests.support.api import ADMIN_TOKEN, gateway_event
from tests.support.console import Console, at
from tests.support.world import World

SIGN_IN = "/console/sign-in"


def test_a_stranger_is_sent_to_sign_in_and_then_to_where_they_were_going(api, guild):
    console = Console(api)
    asked = console.get(at(guild, "routines?status=paused"))
    target = re.search(r'name="next" value="([^"]+)"', asked.text)[1]

    assert asked.path == SIGN_IN
    assert console.post(SIGN_IN, token=ADMIN_TOKEN, next=target).url.endswith("?status=paused")


@pytest.mark.parametrize(
    "target", ["//elsewhere.test", "https://elsewhere.test/console", "/api/me", "/console/\nx"]
)
def test_only_the_consoles_own_addresses_are_gone_back_to(target):
    assert inside(target) is None


@pytest.mark.parametrize(
    "pasted", [f" {ADMIN_TOKEN}\n", f"Bearer {ADMIN_TOKEN}", f'"{ADMIN_TOKEN}"']
)
def test_a_token_is_taken_as_people_paste_it(api, pasted):
    assert "Welcome to Routines" in Console(api).post(SIGN_IN, token=pasted).words


def test_a_wrong_token_is_refused_beside_its_field_and_not_shown_again(api):
    reply = Console(api).post(SIGN_IN, token="not-the-token")

    assert (reply.status_code, reply.set_cookies) == (200, [])
    assert "That token is not valid" in reply.words
    assert "not-the-token" not in reply.text


def test_an_agents_token_cannot_sign_in(api, guild, agent):
    token = api.acting_as(guild, "agent", agent_id=agent["id"]).token

    assert "This is an agent's token" in Console(api).post(SIGN_IN, token=token).words


@pytest.mark.parametrize(("reach", "secure"), [("local", False), ("public", True)])
def test_the_cookie_is_kept_from_scripts_and_other_sites(table, reach, secure):
    console = Console(World(table, reach=reach).api)
    [cookie] = console.request("POST", SIGN_IN, data={"token": ADMIN_TOKEN}).set_cookies

    assert {"HttpOnly", "SameSite=Lax"} <= set(cookie.split("; "))
    assert ("; Secure" in cookie, cookie.startswith("__Host-")) == (secure, secure)
    assert ADMIN_TOKEN not in cookie


def test_a_session_dies_with_its_token(api, guild):
    made = api.post(f"/api/guilds/{guild['id']}/tokens", {"name": "Ops", "role": "operator"})
    console = Console(api).sign_in(made["token"])
    assert console.get("/").path == at(guild, "routines")

    api.delete(f"/api/guilds/{guild['id']}/tokens/{made['id']}")

    assert console.get("/").path == SIGN_IN
    assert console.part(at(guild, "routines/rows")).to == SIGN_IN


def test_the_admins_session_dies_when_the_admin_token_is_replaced(world, console):
    world.rt.vault.admin_token = lambda: "another-admin-token"

    assert console.get("/").path == SIGN_IN


def test_a_session_lasts_thirty_days(world, console):
    world.clock.advance(days=29)
    assert console.get("/").path != SIGN_IN
    world.clock.advance(days=1)
    assert console.get("/").path == SIGN_IN


def test_signing_out_ends_the_session_on_the_server(console):
    kept = dict(console.cookies)
    assert "You are signed out" in console.post("/console/sign-out").words

    console.cookies = kept
    assert console.get("/").path == SIGN_IN


def test_a_link_signs_in_once_and_only_within_the_hour(world, api):
    key, late = make_admin_link(world.rt), make_admin_link(world.rt)
    Console(api).request("HEAD", SIGN_IN, params={"key": key})

    assert "Welcome" in Console(api).get(SIGN_IN, key=key).words
    assert "has been used" in Console(api).get(SIGN_IN, key=key).words
    world.clock.advance(hours=1)
    assert "has expired" in Console(api).get(SIGN_IN, key=late).words


def test_serve_prints_a_link_that_signs_in(server):
    server.start(ROUTINES_TOKEN="")
    [link] = re.findall(r"http\S+key=\S+", server.log.read_text())

    with requests.Session() as browser:
        browser.trust_env = False
        assert "Welcome to Routines" in browser.get(link, timeout=30).text


def test_no_post_but_signing_in_and_joining_goes_without_the_token(guild, console):
    posts = [
        "/".join([at(guild) if routes.scope == "guild" else "/console", name.replace("_", "-")])
        + re.sub(r"\(\?P.*?\)", "x", pattern.pattern)
        for _, name, _ in iter_modules(pages.__path__)
        for routes in [import_module(f"{pages.__name__}.{name}").routes]
        for verb, pattern, _ in routes.rules
        if verb == "POST"
    ]
    open_to_all = [
        path for path in posts if t("common.stale_form") not in console.request("POST", path).words
    ]

    assert len(posts) > 50
    assert open_to_all == ["/console/join", SIGN_IN]


def test_a_form_needs_the_token_of_its_own_session(api, guild, console):
    switch, other = at(guild, "controls/switch?to=off"), Console(api).sign_in()

    for token in ("", other.csrf):
        assert console.request("POST", switch, data={"csrf": token}).status_code == 403
    assert api.get(f"/api/guilds/{guild['id']}")["routines_enabled"]
    console.post(switch)
    assert not api.get(f"/api/guilds/{guild['id']}")["routines_enabled"]


def test_on_one_machine_the_cookie_alone_changes_nothing(api, guild, console):
    without = Console(api)
    without.cookies = dict(console.cookies)
    page = without.get(SIGN_IN)

    assert page.path == at(guild, "routines")
    assert console.origin_key not in page.text
    assert "sign in again" in without.post(at(guild, "controls/switch?to=off")).words
    assert api.get(f"/api/guilds/{guild['id']}")["routines_enabled"]


def test_two_consoles_on_one_host_keep_their_cookies_apart_and_to_themselves(api):
    def cookie_at(port):
        host = {"Host": f"127.0.0.1:{port}"}
        return (
            Console(api).request("POST", SIGN_IN, host, data={"token": ADMIN_TOKEN}).set_cookies[0]
        )

    assert cookie_at(8000).partition("=")[0] != cookie_at(8001).partition("=")[0]
    assert "Path=/console;" in cookie_at(8000)


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "same-site"}, {"Origin": "http://elsewhere.test"}]
)
def test_another_site_cannot_even_sign_someone_in(api, headers):
    reply = Console(api).request("POST", SIGN_IN, headers, data={"token": ADMIN_TOKEN})

    assert (reply.status_code, reply.set_cookies) == (403, [])


def test_the_cookie_is_no_credential_for_the_api(console):
    assert console.request("GET", "/api/guilds").status_code == 401


def test_another_guilds_pages_read_like_those_of_none(api, guild):
    console = Console(api).sign_in(api.acting_as(guild, "operator").token)
    other = console.get(at(api.guild("Theirs"), "routines"))
    missing = console.get("/console/gld_0000000000/routines")

    assert (other.status_code, other.words) == (404, missing.words)


def test_pages_allow_nothing_inline_and_nothing_from_elsewhere(guild, console):
    page = console.get(at(guild, "routines"))
    policy = page.headers["Content-Security-Policy"]

    assert policy.startswith("default-src 'self';")
    assert "unsafe" not in policy
    assert "frame-ancestors 'none'" in policy
    assert page.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize("path", ["routines", "editor", "agents/{id}", "agents/{id}/chat"])
def test_a_page_asks_for_no_more_files_than_a_new_aws_account_serves(guild, agent, console, path):
    page = console.get(at(guild, path.format(**agent))).text
    files = set(re.findall(r'(?<!"icon" href=)"(/console/static/[^"#]+)', page))
    scripts = {name: console.get(name).text for name in files if "/js/" in name}

    assert len(files) <= 5
    assert set(re.findall(r'from "(.+)";', "".join(scripts.values()))) == {"./page.js"}


def test_static_files_need_no_session_and_are_compressed_and_kept(world, api):
    sheet = re.search(r'href="(\S+console.css)"', Console(api).get(SIGN_IN).text)[1]
    reply = handler.handle(world.rt, gateway_event("GET", sheet, {"Accept-Encoding": "gzip"}))

    assert b"--accent" in gzip.decompress(base64.b64decode(reply["body"]))
    assert "immutable" in reply["headers"]["Cache-Control"]
    assert Console(api).get(sheet.replace("console.css", "site.py")).status_code == 404
