"""Fetching wake-ups, holding each one's lease while the command runs, and reporting."""

import json
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from datetime import datetime

from infra.cli.client import Client, Json
from infra.worker.process import Process
from shared.rules.errors import Invalid, Refusal, Unavailable

LEASE_SECONDS = 90.0
RENEW_SECONDS = 10.0
_GLANCE_SECONDS = 0.1
_PAUSE_SECONDS = 3
_MOST_REPORT_BYTES = 230 * 1024
"""Of output as JSON, within the 256 KB that a request may be."""
_CUT = "\n[The rest of the output was cut.]"
_CANNOT_RUN = 127


class Worker:
    """Outlasts a server that is away. A signal stops the command, reports that, and ends it."""

    def __init__(self, client: Client, agent: Json, command: Sequence[str]) -> None:
        if not shutil.which(command[0]):
            raise Invalid(f"There is no program {command[0]}. Check its name, or give its path.")
        self._client, self._agent, self._command = client, agent, command
        self._stopping = threading.Event()
        self._away = False

    def work(self, poll_seconds: float, *, once: bool = False) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # `nohup` has asked for one of them to be ignored.
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, lambda *_: self._stopping.set())
        _say(f'Working as "{self._agent["name"]}". Press Ctrl-C to stop.')
        while not self._stopping.is_set():
            if not (wake_up := self._fetch()):
                self._stopping.wait(poll_seconds)
                continue
            self.carry_out(wake_up)
            if once:
                return

    def carry_out(self, wake_up: Json) -> None:
        data = wake_up["data"]
        _say(f"{data['run_id']} started")
        # By the address that this worker reaches the server at, which may not be its public one.
        lease = _Lease(Client(self._client.url, data["callback"]["token"]), data["run_id"])
        with tempfile.NamedTemporaryFile("w", prefix="wake-up-", suffix=".json") as file:
            json.dump(wake_up, file)
            file.flush()
            try:
                report = self._run(wake_up, lease, file.name)
            finally:
                lease.over.set()
        lease.report(report)

    def _fetch(self) -> Json:
        try:
            fetched = self._client.request("POST", f"/api/agents/{self._agent['id']}/wake-ups")
        except Refusal as refusal:
            if not _passing(refusal):
                raise
            if not self._away:
                _say(f"{refusal.detail} Still trying.")
            self._away = True
            return None
        self._away = False
        return fetched["wake_up"]

    def _run(self, wake_up: Json, lease: "_Lease", path: str) -> Json:
        data = wake_up["data"]
        # The command obeys text that others wrote, so it does not get the worker's own token.
        environment = {
            name: value for name, value in os.environ.items() if name != "ROUTINES_TOKEN"
        }
        environment |= {"ROUTINES_RUN_ID": data["run_id"], "ROUTINES_WAKE_UP": path}
        try:
            process = Process(self._command, data["message"], environment)
        except OSError as error:
            return {"exit_status": _CANNOT_RUN, "error": f"It could not be started: {error}."}
        # Both instants are the server's, whatever this machine's clock says.
        sent, deadline = map(datetime.fromisoformat, (wake_up["timestamp"], data["deadline"]))
        ends = time.monotonic() + (deadline - sent).total_seconds()
        more: Json = {}
        while not process.ended_within(_GLANCE_SECONDS):
            if time.monotonic() >= ends:
                more = {"timed_out": True}
            elif self._stopping.is_set() or lease.lost:
                more = {"error": "The worker stopped it."}
            if more:
                process.stop()
        # A command that was stopped has not done its work, however calmly it left.
        status = process.exit_status() or (-signal.SIGTERM if more else 0)
        output = _fitting(_text(process.output))
        return {"exit_status": status, "output": output, "error": _text(process.errors)} | more


class _Lease:
    def __init__(self, client: Client, run_id: str) -> None:
        self.over = threading.Event()
        self._client, self._run_id = client, run_id
        self._until = time.monotonic() + LEASE_SECONDS
        threading.Thread(target=self._renew, daemon=True).start()

    @property
    def lost(self) -> bool:
        """The run was cancelled, or has lapsed, and the agent may have been given another."""
        return time.monotonic() >= self._until

    def report(self, report: Json) -> None:
        while True:
            try:
                run = self._client.request("POST", f"/api/runs/{self._run_id}/exit", report)
            except Refusal as refusal:
                if _passing(refusal) and not self.lost:
                    time.sleep(_PAUSE_SECONDS)
                    continue
                _say(f"{self._run_id} was not reported, so its output follows. {refusal.detail}")
                print(report.get("output", ""), flush=True)
            else:
                _say(f"{self._run_id} {run['status']}. {run['detail'] or ''}".strip())
            return

    def _renew(self) -> None:
        while not self.over.wait(RENEW_SECONDS):
            asked = time.monotonic()
            try:
                self._client.request("PUT", f"/api/runs/{self._run_id}/lease")
                self._until = asked + LEASE_SECONDS
            except Refusal as refusal:
                if not _passing(refusal):
                    self._until = asked
                    return


def _passing(refusal: Refusal) -> bool:
    return isinstance(refusal, Unavailable) or refusal.facts.get("status") in (429, 500, 503)


def _text(data: bytes | bytearray) -> str:
    return data.decode(errors="replace").replace("\0", "\ufffd")


def _fitting(output: str) -> str:
    whole = output
    while (size := len(json.dumps(output))) > _MOST_REPORT_BYTES:
        output = output[: len(output) * _MOST_REPORT_BYTES // size]
    return output if output == whole else output + _CUT


def _say(words: str) -> None:
    print(words, file=sys.stderr, flush=True)
