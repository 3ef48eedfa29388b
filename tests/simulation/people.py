"""Operators and hosts, who act through the HTTP API and tell the model what they were answered."""

import math
from functools import partial
from itertools import count

from shared.store.records import routines
from tests.simulation.cloud import LATEST_LANDING, instant
from tests.simulation.model import (
    FINISHED,
    Agent,
    Breaker,
    Guild,
    Routine,
    Setting,
    Span,
    Timing,
)
from tests.simulation.weather import STORM
from tests.support.api import ADMIN_TOKEN
from tests.support.clock import iso

_ACTS = {
    "pause": 6,
    "resume": 6,
    "snooze": 3,
    "archive": 1,
    "retime": 4,
    "reword": 2,
    "reassign": 4,
    "add": 2,
    "add_one_off": 3,
    "delete": 1,
    "switch": 3,
    "breaker": 2,
    "run_now": 5,
    "cancel": 3,
    "hold": 3,
    "send_event": 6,
    "intrude": 1,
    "delete_agent": 0.3,
    "delete_guild": 0.05,
}
ACTS = tuple(_ACTS)
_AMBUSHES = 0.3


class People:
    def __init__(self, sim):
        self._sim, self._rng, self._model = sim, sim.rng, sim.model
        self._scheduler, self._numbers = sim.scheduler, count()
        self._phases = self._rng.choice(((0,), (0, 60, 61), (0, 7, 60, 120, 200)))
        self.timings = {}
        """By the description that was sent with each."""

    def move_in(self):
        rng, herd = self._rng, self._phases == (0,)
        for _ in range(2):
            guild_id = self._send("POST", "/api/guilds", {"name": "Guild"}, ADMIN_TOKEN)[1]["id"]
            body = {"name": "Operator", "role": "operator"}
            token = self._send("POST", f"/api/guilds/{guild_id}/tokens", body, ADMIN_TOKEN)[1]
            self._model.guilds.append(guild := Guild(guild_id, token["token"]))
            agents = [self._add_agent(guild) for _ in range(rng.randint(2, 8 if herd else 4))]
            for _ in range(rng.randint(10, 18) if herd else rng.randint(3, 8)):
                self.add_routine(rng.choice(agents), self._recurring())
            for _ in range(rng.choice((1, 1, 2, 14))):
                self.add_routine(rng.choice(agents), None)

    def plan_acts(self):
        """Most come in flurries about one routine, just as its slot does, since races are there."""
        rng = self._rng
        weights = [weight * rng.choice((0, 1, 1, 4)) + 0.01 for weight in _ACTS.values()]
        for _ in range(rng.choice((8, 20, 40))):
            at = rng.randrange(300, STORM - 10, 300) + rng.choice(self._phases)
            if rng.random() < 0.25:
                at = rng.uniform(10, STORM - 10)
            spread, pick = rng.choice((0.03, 0.3, 3, 30)), rng.random()
            for act in rng.choices(ACTS, weights, k=rng.randint(1, 4)):
                after = at + rng.uniform(-spread, 1.5 * spread) - self._scheduler.now
                self._scheduler.spawn(partial(self._act, act, pick), after=max(0, after))

    def _act(self, name, pick):
        known = list(self._model.routines.values())
        routine = known[int(pick * len(known))]
        if self._rng.random() < _AMBUSHES / 2:
            self._ambush(routine)
        self._sim.tally[name] += 1
        getattr(self, name)(routine)

    def add_routine(self, agent, timing):
        number, pauses_itself = next(self._numbers), self._rng.random() < 0.15
        body = self._timing_fields(timing) | {
            "instruction": f"Do {number}.",
            "time_limit": self._rng.choice((60, 120)),
            "auto_pause_after": int(pauses_itself),
        }
        if timing and timing.period and self._rng.random() < 0.15:
            body["max_runs"] = self._rng.randint(1, 6)
        path = f"/api/agents/{agent.id}/schedules"
        span, made = self._send("POST", path, body, agent.guild.token, insist=True)
        if made:
            settings = map(Setting, (agent, timing, body["instruction"]))
            routine = Routine(
                made["id"], agent.guild, *settings, pauses_itself, body.get("max_runs"), path
            )
            routine.gone.set(span, False)
            self._model.routines[routine.id] = routine

    def add(self, near):
        self.add_routine(self._agent_of(near.guild), self._recurring())

    def add_one_off(self, near):
        soon = math.ceil(self._scheduler.now + self._rng.choice((2, 5, 40, 100)))
        self.add_routine(self._agent_of(near.guild), Timing(soon))

    def pause(self, routine):
        routine.paused.set(self._edit(routine, {"paused": True}), True)
        self._bide(routine)
        if self._sim.weather.stormy:
            self.resume(routine)

    def resume(self, routine):
        routine.paused.set(self._edit(routine, {"paused": False}), False)

    def snooze(self, routine):
        """A pause that ends by itself."""
        until = min(STORM, math.ceil(self._scheduler.now + self._rng.choice((2, 300, 700))))
        if span := self._edit(routine, {"paused_until": iso(instant(until))}):
            margin = self._sim.margin
            routine.paused.set(span, True)
            routine.paused.set(Span(until - margin, max(until, span.end) + margin, False), False)

    def archive(self, near):
        agent = self._last_agent(near)
        for archived in (True, False):
            path, body = f"/api/agents/{agent.id}", {"archived": archived}
            span, _ = self._send("PATCH", path, body, agent.guild.token, insist=True)
            agent.archived.set(span, archived)
            self._bide(near)

    def approve(self, run):
        guild = self._model.agents[run.agent_id].guild
        while run.status == "running" and self._scheduler.now < STORM + 200:
            self._scheduler.sleep(1)
        self._scheduler.sleep(self._a_while())
        self._send("POST", f"/api/runs/{run.id}/approve", None, guild.token, insist=True)

    def retime(self, routine):
        if (first := routine.timing.writes[0][1]) and first.period:
            timing = self._recurring()
            routine.timing.set(self._edit(routine, self._timing_fields(timing)), timing)

    def reword(self, routine):
        words = f"Do {next(self._numbers)}."
        routine.instruction.set(self._edit(routine, {"instruction": words}), words)

    def reassign(self, routine):
        agent = self._agent_of(routine.guild)
        span, moved = self._about(routine, "POST", "/reassign", {"agent_id": agent.id})
        routine.agent.set(span, agent)
        if moved:
            routine.path = f"/api/agents/{agent.id}/schedules"

    def delete(self, routine):
        routine.gone.set(self._about(routine, "DELETE")[0], True)

    def run_now(self, routine):
        span, run = self._about(routine, "POST", "/run")
        if span:
            self._model.asked.append((routine, run and run["id"]))

    def cancel(self, near):
        runs = [run for run in self._model.runs.values() if run.status not in FINISHED]
        if runs := [run for run in runs if run.guild_id == near.guild.id]:
            self._model.cancelled.add(run_id := self._rng.choice(runs).id)
            self._send("POST", f"/api/runs/{run_id}/cancel", None, near.guild.token)

    def switch(self, near):
        guild = near.guild
        path = f"/api/guilds/{guild.id}"
        guild.off.set(self._send("PUT", path, {"routines_enabled": False}, guild.token)[0], True)
        if self._rng.random() < 2 * _AMBUSHES:
            self._ambush(*(each for each in self._model.routines.values() if each.guild is guild))
        else:
            self._scheduler.sleep(self._a_while())
        guild.off.set(self._send("PUT", path, {"routines_enabled": True}, guild.token)[0], False)

    def breaker(self, near):
        guild, path = near.guild, f"/api/guilds/{near.guild.id}"
        agent = self._rng.choice((None, self._last_agent(near), self._last_agent(near)))
        body = {"agent_id": agent.id} if agent else {"confirm": "PAUSE"}
        span, batch = self._send("POST", f"{path}/breaker", body, guild.token)
        if not span:
            return
        done = batch and batch["state"] != "applying"
        self._model.breakers.append(Breaker(span, span.end if done else math.inf, guild, agent))
        self._bide(near)
        if batch and self._sim.weather.stormy:
            span, undone = self._send("POST", f"{path}/batches/{batch['id']}/undo", {}, guild.token)
            for routine in list(self._model.routines.values()):
                if span and routine.guild is guild:
                    end = span.end if undone else math.inf
                    routine.paused.set(Span(span.begin, end, False), False)

    def hold(self, near):
        agent, length = self._last_agent(near), self._rng.choice((1, 20, 400))
        path, token = f"/api/agents/{agent.id}/busy", agent.guild.token
        length = max(1, min(length, int(STORM - self._scheduler.now)))
        span, hold = self._send("POST", path, {"seconds": length}, token)
        if hold:
            self._scheduler.sleep(self._rng.uniform(0, length))
            frees = self._rng.random() < 0.6
            until = min(span.begin + length, self._scheduler.now if frees else math.inf)
            self._model.holds.append((agent.id, span.end, until))
            if frees:
                self._send("DELETE", f"{path}/{hold['id']}", None, token)

    def send_event(self, near):
        """Its sender sometimes sends it twice at once."""
        guild, event = near.guild, {"id": f"e{next(self._numbers)}", "type": "ping", "payload": {}}

        def send():
            span, answer = self._send("POST", f"/api/guilds/{guild.id}/events", event, guild.token)
            self._model.events.append((guild, event["id"], span, answer and answer["runs"]))

        if self._rng.random() < 0.3:
            self._scheduler.spawn(send, after=self._rng.uniform(0, 0.02))
        send()

    def intrude(self, routine):
        [stranger] = (guild for guild in self._model.guilds if guild is not routine.guild)
        for method, path in (
            ("DELETE", f"{routine.path}/{routine.id}"),
            ("GET", f"/api/guilds/{routine.guild.id}/runs"),
        ):
            status, _ = self._sim.cloud.request(method, path, token=stranger.token)
            if status not in (401, 404, 502, 503):
                self._sim.fault(7, f"Another guild's {method} {path} was answered {status}.")

    def delete_agent(self, near):
        agent = self._last_agent(near)
        agent.gone.set(
            self._send("DELETE", f"/api/agents/{agent.id}", None, agent.guild.token)[0], True
        )

    def delete_guild(self, near):
        path = f"/api/guilds/{near.guild.id}"
        near.guild.gone.set(self._send("DELETE", path, None, ADMIN_TOKEN)[0], True)

    def _add_agent(self, guild):
        number, idempotent = next(self._numbers), self._rng.random() < 0.4
        url = f"http://127.0.0.1/agents/{number}"
        runner = {"kind": "webhook", "url": url, "idempotent": idempotent}
        pulls = self._rng.random() < 0.08
        body = {"name": f"Agent {number}", "runner": {"kind": "pull"} if pulls else runner}
        made = self._send("POST", f"/api/guilds/{guild.id}/agents", body, guild.token)[1]
        agent = Agent(made["id"], guild, url, idempotent and not pulls, pulls)
        self._model.agents[agent.id] = agent
        return agent

    def _agent_of(self, guild):
        return self._rng.choice([a for a in self._model.agents.values() if a.guild is guild])

    def _last_agent(self, routine):
        return self._model.agents[routine.path.split("/")[3]]

    def _recurring(self):
        return Timing(self._rng.choice(self._phases), self._rng.choice((300, 300, 300, 600)))

    def _timing_fields(self, timing):
        if not timing:
            fields = {"event": {"type": "ping"}}
        elif not timing.period:
            fields = {"at": iso(instant(timing.first))}
        elif timing.first % 60:
            fields = {"every": timing.period, "starts_at": iso(instant(timing.first - 3600))}
        else:
            fields = {"cron": f"{timing.first // 60}-59/{timing.period // 60} * * * *"}
        description = f"Routine {next(self._numbers)}"
        self.timings[description] = timing
        return fields | {"description": description}

    def _bide(self, routine):
        if self._rng.random() < _AMBUSHES:
            self._ambush(routine)
        else:
            self._scheduler.sleep(self._a_while())

    def _ambush(self, *watched):
        """Until the instant between a decision about one of these routines and its write."""
        patience = max(0, min(300, STORM - 10 - self._scheduler.now))
        keys = {routines.Routine.key_of(each.guild.id, each.id) for each in watched}
        self._sim.cloud.table.ambush(keys, patience)

    def _a_while(self):
        """Often until just about the next slot."""
        rng, now = self._rng, self._scheduler.now
        wait = rng.uniform(0, rng.choice((0.02, 0.5, 20, 500)))
        if rng.random() < 0.35:
            wait = (rng.choice(self._phases) - now) % 300 - rng.uniform(0, rng.choice((0.05, 3)))
        return max(0, min(wait, STORM - now))

    def _edit(self, routine, patch):
        return self._about(routine, "PATCH", "", patch)[0]

    def _about(self, routine, method, more="", body=None):
        return self._send(method, f"{routine.path}/{routine.id}{more}", body, routine.guild.token)

    def _send(self, method, path, body, token, *, insist=False):
        """When it may have taken effect (None if it was refused), and the answer to a success.

        Without an answer, it is sent again under the same key, or perhaps given up.
        """
        begin, key, doubt = self._scheduler.now, f"key-{next(self._numbers)}", False
        while True:
            status, answer = self._sim.cloud.request(method, path, body, token, key)
            if status < 300:
                return Span(begin, self._scheduler.now), answer
            unanswered = status >= 500 or status == 429
            doubt |= unanswered
            if not unanswered or not (insist or self._rng.random() < 0.6):
                end = self._scheduler.now + LATEST_LANDING
                return Span(begin, end, sure=False) if doubt else None, None
            self._scheduler.sleep(self._rng.uniform(0, 5))
