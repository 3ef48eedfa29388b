"""Each provider's real client, against a server that speaks its wire format."""

import json

import pytest

from tests.support.endpoint import HANG_UP, Answer
from tests.support.models import KEY, Anthropic, Bedrock, OpenAi, model_runner, says


@pytest.fixture(params=[OpenAi, Anthropic, Bedrock])
def wire(request, aws_at):
    return request.param()


@pytest.fixture
def routine(api, guild, endpoint, wire):
    agent = api.agent(guild, wire.runner(endpoint), system_prompt="Be brief.", memory_enabled=True)
    return api.routine(agent)


def test_a_run_uses_a_tool_and_keeps_its_tokens_and_cost(api, endpoint, wire, routine, wake):
    endpoint.will(wire.calls("update_memory", text="Sent Monday's."), wire.says("The digest"))

    run = wake(routine)

    assert (run["status"], run["output"]) == ("succeeded", "The digest")
    assert run["usage"] == {"input_tokens": 2000, "output_tokens": 200}
    assert run["cost_usd"] == pytest.approx(2 * wire.dollars_a_step)
    first, second = endpoint.calls
    assert first.path.startswith(wire.path)
    assert wire.signed(first)
    assert all(words in first.body for words in (b"Be brief.", b"Schedule wake-up", b"4096"))
    assert b"Saved." in second.body
    assert api.get(f"/api/agents/{run['agent_id']}/memory")["text"] == "Sent Monday's."


def test_a_429_is_tried_again_by_us_alone_when_it_says(world, api, endpoint, wire, routine, wake):
    endpoint.will(wire.refuses(429, "Slow down", **{"Retry-After": "40"}), wire.says("Done"))

    run = wake(routine)
    world.run_for(seconds=39)
    assert len(endpoint.calls) == 1
    world.run_for(seconds=2)

    run = api.get(f"/api/runs/{run['id']}")
    assert (run["status"], run["attempt"]) == ("succeeded", 2)
    assert run["attempts"][0]["detail"] == "The model's provider answered 429. Slow down"
    roles = [said["role"] for said in api.items(f"/api/runs/{run['id']}/transcript")]
    assert roles == ["system", "user", "assistant"]


def test_each_failure_is_readable_and_is_not_sent_twice(endpoint, wire, routine, wake):
    failures = [
        (wire.refuses(400, "No such model"), "provider-error", "answered 400. No such model"),
        (wire.refuses(404, "Not found"), "provider-error", "Not found. Check the model's name."),
        (wire.refuses(500, "Oops"), "provider-error", "answered 500. Oops"),
        (Answer(body="<html>Welcome</html>"), "bad-reply", "could not be read"),
        (Answer(body={"choices": []}), "bad-reply", "could not be read"),
        (Answer(body='{"id": "ms', headers={"Content-Type": "application/json"}), "bad-reply", ""),
        (Answer(body="x" * (2**20 + 1)), "bad-reply", "over 1 MB"),
        (HANG_UP, "outcome-unknown", "connection broke"),
        (Answer(307, "", {"Location": f"{endpoint.url}/elsewhere"}), "", "307"),
    ]
    for made, (answer, reason, words) in enumerate(failures, 1):
        endpoint.will(answer)

        run = wake(routine)

        assert (run["status"], run["reason"]) == ("failed", reason or run["reason"]), run["detail"]
        assert words in run["detail"]
        assert len(endpoint.calls) == made


def test_a_stall_ends_at_the_step_timeout(api, guild, endpoint, wire, wake):
    routine = api.routine(api.agent(guild, wire.runner(endpoint, step_timeout=1)))
    endpoint.will(lambda call: endpoint.closing.wait() and None)

    run = wake(routine)

    assert (run["status"], run["reason"]) == ("failed", "time-limit")
    assert "step_timeout" in run["detail"]


@pytest.mark.parametrize("wire", [OpenAi(), Anthropic()])
def test_a_key_that_the_provider_repeats_is_kept_nowhere(api, guild, endpoint, wire, wake, capfd):
    agent = api.agent(guild, wire.runner(endpoint))
    routine = api.routine(agent)
    endpoint.will(
        wire.refuses(401, f"Incorrect key {KEY[:12]}***"),
        wire.refuses(403, f"{KEY} may not"),
        wire.says(f"You sent {KEY}"),
    )

    runs = [wake(routine) for _ in range(3)]

    assert "Check the runner's api_key" in runs[0]["detail"]
    assert runs[2]["output"] == "You sent ********"
    transcript = api.items(f"/api/runs/{runs[2]['id']}/transcript")
    changes = api.items(f"/api/guilds/{guild['id']}/changes")
    assert KEY[:12] not in json.dumps([agent, runs, transcript, changes, capfd.readouterr()])


@pytest.mark.parametrize("wire", [OpenAi(), Anthropic()])
def test_a_key_in_our_environment_goes_to_no_agents_server(
    api, guild, endpoint, wire, wake, monkeypatch
):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "the-hosts-own")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway-Key: the-hosts-own\nAuthorization: the-hosts-own")
    endpoint.will(wire.says("Done"))

    run = wake(api.routine(api.agent(guild, model_runner(endpoint, model=wire.model))))

    assert run["status"] == "succeeded"
    assert "the-hosts-own" not in endpoint.calls[0].headers.values()


def test_a_cost_or_a_usage_that_is_unknown_stays_so(api, guild, endpoint, wake):
    routine = api.routine(api.agent(guild, model_runner(endpoint, model="gpt-4o")))
    unmetered = says("Done", model="gpt-4o")
    del unmetered.body["usage"]
    endpoint.will(says("Done", model="gpt-4o"), unmetered)

    self_hosted, silent = wake(routine), wake(routine)

    assert (self_hosted["usage"]["input_tokens"], self_hosted["cost_usd"]) == (1000, None)
    assert (silent["status"], silent["usage"], silent["cost_usd"]) == ("succeeded", None, None)
    assert endpoint.calls[0].json["max_tokens"] == 4096


def test_a_provider_is_held_to_the_addresses_of_the_deployment(world, api, guild, endpoint, wake):
    routine = api.routine(api.agent(guild, model_runner(endpoint)))
    world.rt.settings.__dict__["reach"] = "public"

    run = wake(routine)

    assert (run["reason"], endpoint.calls) == ("address-refused", [])
    body = {"name": "Second", "runner": model_runner(endpoint)}
    refusal = api.refused(422, "POST", f"/api/guilds/{guild['id']}/agents", body)
    assert refusal["field"] == "runner.base_url"


def test_a_tls_failure_is_not_called_a_refused_address(api, guild, endpoint, wake):
    runner = model_runner(endpoint, base_url=endpoint.url.replace("http:", "https:"))

    run = wake(api.routine(api.agent(guild, runner)))

    assert run["attempts"][0]["reason"] == "unreachable"
