from html.parser import HTMLParser

import pytest

from tests.support.api import path_of
from tests.support.console import at


class Fields(HTMLParser):
    """What a browser would send, were the editor saved as it is."""

    def __init__(self, reply):
        super().__init__()
        self.sent, self._open = {}, None
        self.feed(reply.text[reply.text.index('<form id="editor"') :].partition("</form>")[0])

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag in ("select", "textarea") and "disabled" not in given:
            self._open = (tag, given["name"])
        elif tag == "option" and self._open:
            if "selected" in given or self._open[1] not in self.sent:
                self.sent[self._open[1]] = given["value"]
        elif tag == "input" and (given["type"] not in ("radio", "checkbox") or "checked" in given):
            self.sent.setdefault(given["name"], []).append(given["value"])

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.sent[self._open[1]] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self._open = self._open if tag == "option" else None


@pytest.fixture
def agent(api, guild):
    return api.agent(guild, time_limit=900)


@pytest.fixture
def create(console, guild, agent):
    def create(**typed):
        usual = {"description": "Digest", "writing": "text", "instruction": "Write it."}
        start = Fields(console.get(at(guild, "editor"))).sent
        return console.post(at(guild, "editor"), **start | usual | typed)

    return create


def routines_of(api, agent):
    return api.get(f"/api/agents/{agent['id']}/schedules")


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ({"words": "weekdays at 9am"}, {"cron": "0 9 * * 1-5", "timezone": "Europe/Paris"}),
        ({"words": "daily at 9am New York time"}, {"timezone": "America/New_York"}),
        ({"style": "daily", "daily_time": "07:05"}, {"cron": "5 7 * * *"}),
        ({"style": "weekly", "weekdays": ["5", "0"]}, {"cron": "0 9 * * 0,5"}),
        (
            {"style": "window"},
            {"label": "Up to 3 times a day, at random between 09:00 and 17:00 (Europe/Paris)"},
        ),
        ({"style": "advanced", "expression": " 0 6 1 * * "}, {"cron": "0 6 1 * *"}),
        ({"style": "advanced", "expression": "FREQ=WEEKLY;BYDAY=FR"}, {"cron": None}),
        ({"style": "event", "event_type": "ticket.opened"}, {"source": "trigger"}),
        (
            {"style": "event", "event_type": "ticket", "event_filter": '{"open": true}'},
            {"event": {"type": "ticket", "connection": None, "filter": {"open": True}}},
        ),
        (
            {"words": "hourly", "active_from": "09:00", "active_to": "17:00", "active_days": "mon"},
            {
                "active_hours": {
                    "from": "09:00",
                    "to": "17:00",
                    "weekdays": ["mon"],
                    "timezone": "Europe/Paris",
                }
            },
        ),
        (
            {"style": "daily", "except_dates": "2027-12-25, 2027-05-01 2027-05-08"},
            {"except_dates": ["2027-05-01", "2027-05-08", "2027-12-25"]},
        ),
        (
            {"style": "daily", "permissions": "custom", "allow": "read\r\nsearch", "ask": "pay"},
            {"permissions": {"allow": ["read", "search"], "ask": ["pay"]}},
        ),
        (
            {"style": "daily", "chat": "new", "chat_name": "Prices"},
            {"post": "new", "chat_name": "Prices"},
        ),
        ({"words": "hourly", "ends_at": "2027-04-01T12:00"}, {"ends_at": "2027-04-01T10:00:00Z"}),
    ],
)
def test_each_style_saves_its_timing(api, agent, create, typed, stored):
    assert "Saved." in create(timezone="Europe/Paris", **typed).words

    [routine] = routines_of(api, agent)
    assert routine.items() >= stored.items()


def test_the_confirmation_names_the_next_wake_up(create):
    assert "Saved. Next wake-up: Today 09:00 (in 1h 0m)." in create(style="daily").words


def test_the_guided_answers_become_plain_text(api, agent, create):
    answers = {"guided_do": "sum up", "guided_if": "it is empty", "guided_then": "say so"}
    create(style="daily", writing="guided", guided_never="reply", **answers)

    [routine] = routines_of(api, agent)
    assert routine["instruction"] == "Do: sum up\nIf it is empty, then say so\nNever: reply"


def test_text_written_by_hand_is_not_replaced_by_the_guided_answers(guild, console):
    compose = at(guild, "editor/compose")

    assert "Do: sum up" in console.act(compose, guided_do="sum up").words
    assert "Do:" not in console.act(compose, guided_do="sum up", instruction="Mine.").words


def test_the_guided_form_is_for_the_first_three(api, guild, agent, console):
    for expected in ("guided", "guided", "guided", "text"):
        assert Fields(console.get(at(guild, "editor"))).sent["writing"] == [expected]
        api.routine(agent)


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"words": "now and then"}, "words"),
        ({"words": ""}, "words"),
        ({"style": "advanced", "expression": "* * * * *"}, "expression"),
        ({"style": "advanced", "expression": "0 9 30 2 *"}, "expression"),
        ({"style": "weekly", "weekdays": []}, "weekdays"),
        ({"style": "window", "max_wakes": "900"}, "max_wakes"),
        ({"style": "window", "end": ""}, "end"),
        ({"style": "daily", "timezone": "Mars"}, "timezone"),
        ({"style": "daily", "description": " "}, "description"),
        ({"style": "daily", "instruction": "x" * 2001}, "instruction"),
        ({"style": "daily", "writing": "guided"}, "guided_do"),
        ({"style": "event", "event_type": "a", "event_filter": "priority=high"}, "event_filter"),
        ({"style": "daily", "except_dates": "25/12"}, "except_dates"),
        ({"style": "daily", "active_from": "09:00", "active_to": "09:00"}, "active_from"),
        ({"style": "daily", "time_limit": "5"}, "time_limit"),
        ({"style": "daily", "budget_usd": "lots"}, "budget_usd"),
    ],
)
def test_a_mistake_is_shown_beside_its_field_and_nothing_typed_is_lost(
    api, agent, create, typed, field
):
    reply = create(name="Kept", **typed)
    again = Fields(reply).sent

    assert reply.status_code == 200
    assert f'id="{field}-error"' in reply.text
    assert again["name"] == ["Kept"]
    assert all(
        value in (again.get(name, []), *again.get(name, [])) for name, value in typed.items()
    )
    assert routines_of(api, agent) == []


def test_saving_twice_makes_one_routine(api, guild, agent, console):
    typed = {"description": "Digest", "guided_do": "write", "words": "daily at 9"}
    sent = Fields(console.get(at(guild, "editor"))).sent | typed
    for _ in range(2):
        console.post(at(guild, "editor"), **sent)

    assert len(routines_of(api, agent)) == 1


@pytest.mark.parametrize(
    "given",
    [
        {"cron": "0 9 * * 1-5", "except_dates": ["2027-12-25"], "ends_at": "2028-01-01"},
        {"every": 5400, "active_hours": {"from": "09:00", "to": "17:00"}},
        {"at": "2027-03-05T09:00:30Z", "timezone": "Asia/Tokyo"},
        {"rrule": "FREQ=WEEKLY;INTERVAL=2", "starts_at": "2027-03-02T10:00:00"},
        {"event": {"type": "ticket.opened", "filter": {"priority": "high"}}},
        {"when": "3 times a day at random between 9am and 5pm on weekdays"},
        {"budget": {"usd": 0.5}, "announce": False, "permissions": [], "paused": True},
    ],
)
def test_an_edit_changes_only_what_was_changed(api, guild, agent, console, given):
    timing = {"cron": None} if "when" in given else {}
    routine = api.routine(agent, instruction="One.\n\nTwo.", **timing, **given)
    editor = at(guild, f"editor/{routine['id']}")
    opened = console.get(editor)
    meanwhile = api.patch(path_of(routine), {"time_limit": 120})

    console.post(editor, **Fields(opened).sent | {"description": "Renamed"})

    assert routine["label"] in opened.words
    assert api.get(path_of(routine)) == meanwhile | {"description": "Renamed"}


def test_a_chat_hours_and_dates_are_set_and_taken_off_again(api, guild, agent, console):
    chat = api.post(
        f"/api/guilds/{guild['id']}/chats", {"agent_ids": [agent["id"]], "name": "Desk"}
    )
    routine = api.routine(agent)
    editor = at(guild, f"editor/{routine['id']}")

    def saved(**typed):
        console.post(editor, **Fields(console.get(editor)).sent | typed)
        stored = api.get(path_of(routine))
        return [stored[name] for name in ("chat_id", "except_dates")], bool(stored["active_hours"])

    assert f'<option value="{chat["id"]}">Desk' in console.get(editor).text
    kept = ([chat["id"], ["2027-12-25"]], True)
    assert saved(chat=chat["id"], except_dates="2027-12-25", active_from="08:00") == kept
    assert saved(description="Renamed") == kept
    assert saved(chat="", except_dates="", active_from="") == ([None, []], False)


@pytest.mark.parametrize("timing", [{"every": 5400}, {"at": "2027-03-05T09:00:00Z"}])
def test_the_words_that_stand_for_a_timing_can_be_read_back(api, guild, agent, console, timing):
    routine = api.routine(agent, **timing)
    [words] = Fields(console.get(at(guild, f"editor/{routine['id']}"))).sent["words"]

    assert api.post("/api/timings/preview", {"when": words})["timing"].items() >= timing.items()


@pytest.mark.parametrize("name", ["starts_at", "ends_at", "paused_until"])
def test_a_local_time_is_read_in_the_zone_that_the_form_shows(api, guild, agent, console, name):
    api.put(f"/api/guilds/{guild['id']}", {"timezone": "Asia/Tokyo"})
    routine = api.routine(agent)
    editor = at(guild, f"editor/{routine['id']}")
    start = Fields(console.get(editor)).sent
    console.post(editor, **start | {name: "2027-04-01T12:00"})

    assert start["timezone"] == ["UTC"]
    assert api.get(path_of(routine))[name] == "2027-04-01T12:00:00Z"


def test_the_preview_has_the_label_the_warnings_and_what_is_inherited(guild, agent, console):
    start = Fields(console.get(at(guild, "editor"))).sent
    shown = console.act(at(guild, "editor/preview"), **start | {"words": "every 10 minutes"}).words

    assert "Every 10 minutes" in shown
    assert "Today 08:10" in shown
    assert "about 144 a day" in shown
    assert "Inherited: 15 minutes from its agent. Inherited: Off by default." in shown


def test_a_heartbeat_has_no_instruction(api, guild, agent, console):
    opened = console.get(at(guild, "editor"), source="heartbeat")
    console.post(at(guild, "editor"), **Fields(opened).sent)
    beat = api.get(f"/api/agents/{agent['id']}/heartbeat")

    assert "Instruction" not in opened.words
    assert beat["label"].startswith("Every 30 minutes")
    assert "standing prompt" in console.get(at(guild, f"routines/{beat['id']}")).words


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"kind": "webhook", "url": "nowhere"}, "url"),
        ({"kind": "webhook", "url": ""}, "url"),
        ({"kind": "model", "model": "unknown", "api_key": "sk-kept-secret"}, "model"),
        ({"kind": "lambda", "lambda_arn": "x"}, "lambda_arn"),
    ],
)
def test_a_runners_mistake_is_shown_beside_its_field(guild, console, typed, field):
    reply = console.post(at(guild, "connect"), name="Scribe", **typed)

    assert f'id="{field}-error"' in reply.text
    assert "sk-kept-secret" not in reply.text


def test_a_signing_secret_is_shown_once(api, guild, console, endpoint):
    made = console.post(
        at(guild, "connect"), name="Hook", kind="webhook", url=endpoint.runner()["url"]
    )
    [agent] = api.items(f"/api/guilds/{guild['id']}/agents")

    assert "Signing secret whsec_" in made.words
    assert "Signing secret" not in console.get(at(guild, f"connect/{agent['id']}")).words


def test_a_workers_snippet_has_a_token_that_works(api, guild, console):
    agent = api.agent(guild, {"kind": "pull"}, name="It's mine; ls")
    snippet = console.act(at(guild, f"connect/{agent['id']}/token")).words
    token = snippet.partition("ROUTINES_TOKEN=")[2].split()[0]

    assert api.using(token).get("/api/me")["agent_id"] == agent["id"]
    assert """--agent 'It'"'"'s mine; ls' --""" in snippet
