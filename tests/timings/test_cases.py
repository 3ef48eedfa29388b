"""Each case stands for a kind of fault. They are model-labelled."""

import json
from pathlib import Path

CASES = list(
    map(json.loads, Path(__file__).with_name("timing-cases.jsonl").read_text().splitlines())
)


def test_the_preview_answers_every_case(api, subtests):
    for case in CASES:
        question = {
            case["kind"]: case["expr"],
            "timezone": case["timezone"],
            "starts_at": case.get("dtstart"),
            "after": case["after"],
            "count": 5,
        }
        with subtests.test(case["id"]):
            reply = api.request("POST", "/api/timings/preview", question)
            if "expect" in case:
                assert reply.json().get("next") == case["expect"], case["why"]
            else:
                assert (reply.status_code, reply.json()["code"]) == (422, case["expect_refusal"])
