"""Webhook agents and workers that answer in every way that one can. No socket is opened."""

import asyncio
import json
from functools import partial

from shared.outbound import CallFailed, Reply
from shared.rules.runs import Reason
from tests.simulation.model import Call
from tests.simulation.weather import END

REFUSALS = ("is down", "503", "429")
"""After these the agent has surely done nothing."""
SUCCESSES = ("answers", "reports", "reports first")
_UNRULY = (
    *REFUSALS * 2,
    *SUCCESSES[1:],
    "500",
    "504",
    "hangs up",
    "hangs",
    "never reports",
    "asks",
)
_UNRULY_WORKER = ("500", "hangs up", "asks")
_ASKING = json.dumps({"status": "waiting_for_approval", "approval": {"tool": "send"}})
POLL = 15


class Agents:
    def __init__(self, sim):
        self._sim, self._rng = sim, sim.rng
        self._slowest = sim.rng.choice((0.05, 5, 45))

    async def post(self, url, body, headers, **_):
        """In place of `Outbound.post`."""
        sim = self._sim
        if sim.scheduler.dead:
            raise asyncio.CancelledError
        data = json.loads(body)["data"]
        manner, work = self._take(url, headers["webhook-id"], data, _UNRULY)
        if manner.startswith("reports"):
            sim.scheduler.spawn(partial(self._report, data), after=work * (manner == "reports"))
        if "reports" in manner:
            await asyncio.sleep(self._rng.uniform(0, 0.03))
            return Reply(202, {}, "")
        await asyncio.sleep(10_000 if manner == "hangs" else 0.01 if manner in REFUSALS else work)
        if manner == "is down":
            raise CallFailed(Reason.UNREACHABLE, "Could not connect.")
        if manner == "hangs up":
            raise CallFailed(Reason.OUTCOME_UNKNOWN, "The connection broke.")
        if manner in ("answers", "asks"):
            return Reply(200, {}, _ASKING if manner == "asks" else data["run_id"][-10:])
        return Reply(int(manner), {"Retry-After": "7"} if manner == "429" else {}, "")

    def work_for(self, agent):
        """As the worker of a pull agent."""
        scheduler, path = self._sim.scheduler, f"/api/agents/{agent.id}/wake-ups"
        while scheduler.now < END:
            status, answer = self._sim.cloud.request("POST", path, token=agent.guild.token)
            if status >= 500 or status == 429:
                self._sim.model.lost_fetches.append((agent, scheduler.now))
            if not answer.get("wake_up"):
                scheduler.sleep(POLL)
                continue
            data = answer["wake_up"]["data"]
            manner, work = self._take(agent.url, None, data, _UNRULY_WORKER)
            scheduler.sleep(work)
            if manner != "hangs up":
                output = _ASKING if manner == "asks" else data["run_id"][-10:]
                ended = {"exit_status": int(manner == "500"), "output": output}
                self._call_back(data, "exit", ended)

    def _take(self, url, webhook_id, data, unruly):
        """How the agent answers this wake-up, and after how long."""
        sim = self._sim
        manner = self._rng.choice(unruly) if sim.weather.brings("unruly agent") else "answers"
        run = sim.model.runs[data["run_id"]]
        run.calls.append(Call(sim.scheduler.now, url, webhook_id, data, manner))
        sim.note(f"{url} is called for {run.id} and {manner}")
        if manner == "asks":
            sim.scheduler.spawn(partial(sim.people.approve, run))
        return manner, self._rng.uniform(0, self._slowest) if sim.weather.stormy else 0.01

    def _report(self, data):
        self._call_back(data, "result", {"status": "succeeded", "output": data["run_id"][-10:]})

    def _call_back(self, data, what, body):
        path, token = f"/api/runs/{data['run_id']}/{what}", data["callback"]["token"]
        while self._sim.cloud.request("POST", path, body, token)[0] >= 500:
            self._sim.scheduler.sleep(3)
