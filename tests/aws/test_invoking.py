import json

import pytest

from infra.aws.template import ROOT
from infra.local.folder import Folder
from infra.local.invoking import invoke
from shared.rules.errors import Invalid
from tests.support.api import gateway_event

EVENTS = ROOT / "events"


def test_a_tick_and_a_request_share_the_data_folder(tmp_path):
    folder, status = Folder(tmp_path / "data"), tmp_path / "status.json"
    headers = json.loads((EVENTS / "api.json").read_text())["headers"]
    # As Windows saves it.
    status.write_text(json.dumps(gateway_event("GET", "/api/status", headers)), "utf-16")

    invoke("ticker", EVENTS / "ticker.json", folder, 6)
    invoke("fire", EVENTS / "fire-queued.json", folder, 6)

    assert json.loads(invoke("api", status, folder, 6)["body"])["ticked_at"]


@pytest.mark.parametrize(
    ("function", "text", "cure"),
    [
        ("api", "{", "not JSON"),
        ("ticker", "[]", "one JSON object"),
        ("api", '{"watch": true}', "version 2.0"),
        ("api", '{"version": "2.0", "rawPath": "/", "requestContext": {}}', "version 2.0"),
        ("fire", '{"run": []}', "no such field"),
        ("fire", '{"Records": []}', "events/fire.json"),
    ],
)
def test_the_wrong_event_is_refused_with_the_cure(tmp_path, function, text, cure):
    (file := tmp_path / "event.json").write_text(text)

    with pytest.raises(Invalid, match=cure):
        invoke(function, file, Folder(tmp_path), 6)
