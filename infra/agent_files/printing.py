"""A manifest as `routines compile` prints it: the same on any day, and with no secret."""

from datetime import datetime, timedelta
from typing import Any

from infra.agent_files.automations import settled
from infra.agent_files.compiling import Json
from infra.agent_files.environment import REFERENCE
from shared.rules.cadence import Cadence, settle
from shared.rules.manifest import TIMING_FIELDS
from shared.rules.masking import without_secrets
from shared.rules.runners import MASK

_ANOTHER_DAY = timedelta(days=400, hours=1, minutes=1)


def printable(manifest: Json, now: datetime) -> Json:
    agents = [
        {key: value for key, value in agent.items() if key != "whereabouts"}
        | {"automations": [_compiled(each, now) for each in agent["automations"]]}
        | ({"runner": _runner(agent["runner"])} if "runner" in agent else {})
        for agent in manifest["agents"]
    ]
    channels = [each | {"url": _secret(each["url"])} for each in manifest["channels"]]
    return {"agents": agents, "channels": channels}


def _compiled(automation: Json, now: datetime) -> Json:
    """Words whose meaning depends on the day, such as `tomorrow at 9`, are left as they are."""
    if "when" not in automation:
        return automation
    given = Cadence.parse({key: automation[key] for key in TIMING_FIELDS & automation.keys()})
    later = settle(given, now=now + _ANOTHER_DAY, local_zone=None, allow_never=True)
    today, another_day = (
        each.model_dump(mode="json", include=set(TIMING_FIELDS), exclude_defaults=True)
        for each in (settled(given, now), later)
    )
    if today != another_day:
        return automation
    return {key: value for key, value in automation.items() if key not in TIMING_FIELDS} | today


def _runner(runner: Json) -> Any:
    return without_secrets(_masked(runner), spare=REFERENCE)


def _masked(block: Any, secret: bool = False) -> Any:
    if isinstance(block, dict):
        return {
            key: _masked(value, secret or key in ("headers", "api_key"))
            for key, value in block.items()
        }
    return _secret(str(block)) if secret and block else block


def _secret(value: str) -> str:
    return value if REFERENCE.search(value) else MASK
