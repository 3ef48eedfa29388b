"""The checks of `routines doctor`. They use the HTTP API alone, so they suit any deployment."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from infra.cli.client import Client, Json

_SILENT_SECONDS = 150
"""Ticks come anywhere within their minute, so two may be nearly two minutes apart."""
_CANARY_LEAD = timedelta(seconds=4)
_CANARY_PATIENCE = timedelta(seconds=60)
_LATE_MS = 3000
_SCARCE = 200
_RAISE = "Raise Lambda's quota of concurrent executions, and deploy again. See docs/aws.md."


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "warning", "failed"]
    detail: str


def examine(client: Client, pause: Callable[[float], object] = time.sleep) -> Iterator[Finding]:
    status = client.get("/api/status")
    yield _ticker(status)
    yield _backlog(status)
    yield _concurrency(status["concurrency"])
    yield _canary(client, pause)


def _ticker(status: Json) -> Finding:
    age = _seconds_since(status, "ticked_at")
    if age is None:
        seen = "It has never beaten. A new stack needs up to two minutes."
    else:
        seen = f"It last beat {age:,} s ago."
        if age <= _SILENT_SECONDS:
            return Finding("ticker", "ok", seen)
    return Finding("ticker", "failed", f"{seen} See SilentTicker in docs/operations.md.")


def _backlog(status: Json) -> Finding:
    if not status["overdue"]:
        return Finding("backlog", "ok", "Nothing is overdue.")
    age = _seconds_since(status, "overdue_since")
    detail = f"Overdue items: {status['overdue']:,}, the oldest by {age:,} s."
    return Finding("backlog", "failed", f"{detail} See Backlog in docs/operations.md.")


def _concurrency(account: Json) -> Finding:
    if not account:
        return Finding("concurrency", "ok", "One machine has no quota.")
    quota, free, cap = account["quota"], account["unreserved"], account["fire_cap"]
    if cap:
        detail = f"The quota is {quota:,} and fire is capped at {cap}, so slow agents delay others."
        return Finding("concurrency", "warning", f"{detail} {_RAISE}")
    detail = f"The ticker and the API have reservations, and fire may use {free:,} of {quota:,}."
    if free < _SCARCE:
        return Finding("concurrency", "warning", f"{detail} {_RAISE}")
    return Finding("concurrency", "ok", detail)


def _canary(client: Client, pause: Callable[[float], object]) -> Finding:
    guild = f"/api/guilds/{client.post('/api/guilds', {'name': 'Doctor canary'})['id']}"
    try:
        run = _canary_run(client, guild, pause)
    finally:
        client.request("DELETE", guild)
    cure = "See Lateness in docs/operations.md."
    if not run:
        detail = f"A routine did not fire within {_CANARY_PATIENCE.seconds} s. {cure}"
        return Finding("canary", "failed", detail)
    if run["status"] != "succeeded":
        return Finding("canary", "failed", f"{run['id']} {run['status']}: {run['reason']}.")
    detail = f"A routine fired {run['late_ms']:,} ms after its time."
    if run["late_ms"] > _LATE_MS:
        return Finding("canary", "warning", f"{detail} {cure}")
    return Finding("canary", "ok", detail)


def _canary_run(client: Client, guild: str, pause: Callable[[float], object]) -> Json:
    def now() -> datetime:
        """The server's, since this machine's clock may differ."""
        return datetime.fromisoformat(client.get("/api/status")["now"])

    agent = client.post(f"{guild}/agents", {"name": "Canary", "runner": {"kind": "echo"}})
    at = (now() + _CANARY_LEAD).replace(microsecond=0)
    routine = {"description": "Canary", "instruction": "Answer.", "at": at.isoformat()}
    client.post(f"/api/agents/{agent['id']}/schedules", routine)
    while now() < at + _CANARY_PATIENCE:
        pause(1)
        for run in client.get(f"{guild}/runs")["items"]:
            if run["finished_at"]:
                return run
    return None


def _seconds_since(status: Json, field: str) -> int | None:
    if not status[field]:
        return None
    since = datetime.fromisoformat(status["now"]) - datetime.fromisoformat(status[field])
    return round(since.total_seconds())
