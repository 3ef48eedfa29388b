"""Bad input gets a 4xx that names the field, and writes nothing."""

import json

import pytest

GOOD = {"cron": "0 9 * * *", "description": "Digest", "instruction": "Write the digest."}


def body(**changes):
    return json.dumps({name: v for name, v in (GOOD | changes).items() if v is not ...})


@pytest.mark.parametrize(
    ("sent", "status", "named"),
    [
        pytest.param('{"cron": ', 422, "not JSON", id="broken"),
        pytest.param(b'{"description": "\xff"}', 422, "not JSON", id="not-utf-8"),
        pytest.param("[]", 422, "body", id="array"),
        pytest.param("null", 422, "body", id="null"),
        pytest.param(body(at="2030-01-01T00:00:00Z"), 422, "cron", id="two-timings"),
        pytest.param(body(cron=None), 422, "cron", id="no-timing"),
        pytest.param(body(timezone="Europe/Pariss"), 422, "timezone", id="zone"),
        pytest.param(body(cron=..., at="2020-01-01T00:00:00Z"), 422, "at: ", id="past"),
        pytest.param(body(description=...), 422, "description", id="missing"),
        pytest.param(body(description="x" * 401), 422, "description", id="long"),
        pytest.param(body(instruction=" \n"), 422, "instruction", id="empty"),
        pytest.param(body(instruction="a\0b"), 422, "instruction", id="nul"),
        pytest.param(body(instruction="a\ud800"), 422, "instruction", id="surrogate"),
        pytest.param(body(paused="yes"), 422, "paused", id="type"),
        pytest.param(body(crom="x"), 422, "crom", id="unknown"),
        pytest.param(body(reply_to=float("nan")), 422, "reply_to", id="nan"),
        pytest.param(body(reply_to="x" * 2100), 422, "reply_to", id="reply-to"),
        pytest.param(body(instruction="x" * 270_000), 413, "256 KB", id="large"),
        pytest.param('{"reply_to":' + "[" * 40 + "]" * 40 + "}", 422, "nests", id="deep"),
        pytest.param("[" * 100_000, 422, "nests", id="very-deep"),
    ],
)
def test_a_bad_routine_is_refused_by_name(api, guild, agent, sent, status, named):
    log = f"/api/guilds/{guild['id']}/changes"
    before = api.items(log)

    refusal = api.refused(status, "POST", f"/api/agents/{agent['id']}/schedules", data=sent)

    assert named in refusal["detail"]
    assert refusal["code"]
    assert api.items(log) == before


@pytest.mark.parametrize(
    "sent", [b"\xef\xbb\xbf" + body().encode(), body().encode("utf-16"), f"\r\n{body()}\r\n"]
)
def test_json_as_editors_save_it_is_read(api, agent, sent):
    made = api.post(f"/api/agents/{agent['id']}/schedules", data=sent)

    assert made["cron"] == GOOD["cron"]


@pytest.mark.parametrize("query", ["limit=0", "limit=many", "status=odd"])
def test_a_bad_query_is_refused_by_name(api, guild, query):
    refusal = api.refused(422, "GET", f"/api/guilds/{guild['id']}/runs?{query}")

    assert query.partition("=")[0] in refusal["detail"]


@pytest.mark.parametrize("odd", ["nope", "x" * 3000, "%00", "%F0%9F%8E%89", "agt_"])
def test_an_odd_id_is_not_found(api, odd):
    assert api.refused(404, "GET", f"/api/agents/{odd}")["code"] == "not-found"
    assert api.refused(404, "GET", f"/api/guilds/{odd}/runs")["code"] == "not-found"
