def test_a_trigger_is_set_up_and_tried_from_the_terminal(cli, echo):
    made = cli.ok("connections add GitHub")
    cli.ok("add Pushes --on github.push --set event.filter.ref=main")

    assert "/inbound/con_" in made
    assert [each["kind"] for each in cli.json("connections")] == ["github"]
    assert cli.json("connections rotate-secret github")["secret"] not in made
    tried = cli.run("events try github.push", '{"ref": "dev"}')
    assert (tried.code, "The filter wants ref" in tried.out) == (1, True)
    cli.ok("events send github.push")
    assert "filter. See ref." in cli.ok("events")
    assert cli.ok("events send github.push -", piped='{"ref": "main"}').startswith("run_")
    assert "not JSON" in cli.refused("events send github.push {ref}")
    cli.ok("connections delete github --yes")
    assert cli.json("connections") == []


def test_registering_a_lifecycle_repairs_the_routine_that_names_it(cli, echo, endpoint):
    cli.ok("add Sync --when hourly --set lifecycle=sync")

    assert "whsec_" in cli.ok("lifecycles add sync --prepare", endpoint.url)

    assert cli.json("show sync")["health"]["status"] == "ok"
    saved = cli.json("lifecycles edit sync --prepare '' --finalize", endpoint.url)
    assert (saved["prepare_url"], saved["finalize_url"]) == (None, endpoint.url)
    assert endpoint.url in cli.ok("lifecycles")
    assert cli.ok("lifecycles rotate-secret sync").startswith("whsec_")
    cli.ok("lifecycles delete sync --yes")
    assert cli.json("show sync")["health"]["status"] == "needs-repair"


def test_an_agent_has_one_heartbeat_however_often_it_is_set(cli, echo):
    cli.ok("heartbeat hourly")
    cli.ok("heartbeat 'every 2 hours'")

    assert [(row["source"], row["label"][:13]) for row in cli.json("list")] == [
        ("heartbeat", "Every 2 hours")
    ]
