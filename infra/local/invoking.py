"""`routines invoke`: one event through one function, over a data folder."""

import json
import os
import threading
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

from functions.api import handler as api
from functions.fire import handler as fire
from functions.ticker import handler as ticker
from infra.local.folder import DEFAULT_PORT, Folder
from infra.local.functions import LocalFunctions
from infra.local.server import holding, vault_of
from shared.deployed import fire_payload
from shared.rules.errors import Invalid
from shared.runtime import FireEvent, Runtime
from shared.settings import Settings
from shared.store.sqlite import SqliteTable

SAMPLE_TOKEN = "sample-admin-token"
"""The one in events/. Only `routines invoke` and `make local-aws` take it."""
_RUN_SECONDS = 900


def invoke(function: str, file: Path, folder: Folder, seconds: int) -> object:
    """The function's reply, once the runs that it started have ended."""
    event = _read(file)
    url = f"http://127.0.0.1:{DEFAULT_PORT}"
    settings = Settings.from_environment(os.environ, public_url=url, reach="local")
    with holding(folder):
        vault = vault_of(folder)
        vault.admin_token = lambda: SAMPLE_TOKEN
        with closing(SqliteTable(folder.table)) as table:
            functions = LocalFunctions(table, settings, vault)
            try:
                return _handle(function, functions.rt, event, seconds)
            finally:
                functions.stop(_RUN_SECONDS, threading.Event())


def _handle(function: str, rt: Runtime, event: dict[str, Any], seconds: int) -> object:
    now = rt.clock.now()
    match function, event:
        case "api", {"rawPath": str(), "requestContext": {"http": {"method": str()}}}:
            return api.handle(rt, event)
        case "api", _:
            raise Invalid("--event: Give an HTTP API event of version 2.0, as events/api.json is.")
        case "ticker", _:
            ticker.handle(rt, event, now + timedelta(seconds=seconds))
        case _:
            work = _work_in(event)
            fire.handle(rt, work, now + timedelta(seconds=seconds if work.watch else _RUN_SECONDS))
    return None


def _work_in(event: dict[str, Any]) -> FireEvent:
    try:
        return FireEvent.parse(fire_payload(event))
    except (ValueError, KeyError, TypeError):
        raise Invalid("--event: Give an event like events/fire.json or fire-queued.json.") from None


def _read(file: Path) -> dict[str, Any]:
    try:
        event = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{file} is not JSON ({error}). Correct it.") from None
    if not isinstance(event, dict):
        raise Invalid(f"{file} must hold one JSON object. See the samples in events/.")
    return event
