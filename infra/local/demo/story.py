"""What the sample guild's people did, and when."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from pydantic import JsonValue

from infra.local.demo.answers import SAMPLE, Answers
from infra.local.demo.replay import Replay
from shared.engine.leases import Wake
from shared.operations import approvals, chats, events, messages, notices, people, schedules
from shared.operations.agents import NewAgent, create_agent
from shared.operations.callers import Caller, admin
from shared.operations.guilds import NewGuild, create_guild
from shared.operations.heartbeats import set_heartbeat
from shared.operations.jobs import NewJob, create_job
from shared.operations.memories import NewMemory, set_memory
from shared.operations.toolbox import tools_for_run
from shared.rules.events import Event
from shared.store.records.changes import Actor
from shared.store.records.guilds import Person

DAYS = 30
_ZONE = "Europe/Paris"
_TICKETS = 34
_SUBJECTS = ("Invoice export fails", "Charged twice", "Cannot sign in", "The API answers 500")
_PEOPLE = {"Support lead": "operator", "Contractor": "operator", "Analyst": "viewer"}

Step = tuple[float, Callable[[], object]]
"""How many days ago, and what was done."""


class Story:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._answers = replay.answer = Answers(replay)
        self._admin = admin(replay.rt)
        guild = NewGuild(name="Sample guild", timezone=_ZONE)
        self._guild_id = create_guild(self._admin, guild, sample=True).id
        self._people = {name: self._add_person(name, role) for name, role in _PEOPLE.items()}
        self._lead = self._people["Support lead"]
        self.agents = {name: self._add_agent(name) for name in SAMPLE["agents"]}
        self._routines: dict[str, str] = {}

    def tell(self) -> None:
        for name, script in SAMPLE["routines"].items():
            if not script.get("later"):
                self._add_routine(name)
        for days_ago, step in sorted(self._steps(), key=lambda step: -step[0]):
            self._replay.run_until(self._replay.end - timedelta(days=days_ago))
            step()
        self._replay.run_until(self._replay.end)

    def _steps(self) -> list[Step]:
        arrivals = sorted(self._replay.rng.uniform(0.1, DAYS - 1) for _ in range(_TICKETS))
        return [
            *((ago, partial(self._ticket, n)) for n, ago in enumerate(reversed(arrivals))),
            (18.2, self._write_memories),
            (11.1, self._ask_for_a_reminder),
            (8.3, partial(self._refund, "A-20417", 49)),
            (6.2, self._pause_mentions),
            (3.1, self._contractor_leaves),
            (0.6, partial(self._send, "survey-1", "survey.answered", {"score": 9})),
            (0.2, self._ask_the_coach),
            (0.03, partial(self._refund, "A-20988", 240, approved=False)),
            (0.002, self._tidy_the_inbox),
            (0, partial(self._add_routine, "unanswered")),
        ]

    def _add_person(self, name: str, role: str) -> Caller:
        given = people.NewPerson.parse({"name": name, "role": role, "timezone": _ZONE})
        added, rt = people.create_person(self._admin, self._guild_id, given), self._replay.rt
        actor = Actor(kind="person", name=name, person_id=added.id)
        person = rt.store.get(Person, self._guild_id, added.id)
        return Caller(rt, added.role, actor, self._guild_id, person)

    def _add_agent(self, name: str) -> str:
        given = NewAgent.parse({"name": name, "runner": {"kind": "echo"}, **SAMPLE["agents"][name]})
        return create_agent(self._lead, self._guild_id, given).id

    def _add_routine(self, name: str) -> None:
        script = SAMPLE["routines"][name]
        maker, given = self._people.get(script.get("maker"), self._lead), script["given"]
        if "agent" not in script:
            made = create_job(maker, self._guild_id, NewJob.parse(given)).id
        elif name == "heartbeat":
            patch = schedules.SchedulePatch.parse(given)
            made = set_heartbeat(maker, self.agents[script["agent"]], patch).id
        else:
            new = schedules.NewSchedule.parse(given)
            made = schedules.create_schedule(maker, self.agents[script["agent"]], new).id
        self._routines[name], self._answers.scripts[made] = made, script

    def _write_memories(self) -> None:
        for name, text in SAMPLE["memory"].items():
            set_memory(self._lead, self.agents[name], NewMemory(text=text))

    def _send(self, event_id: str, kind: str, payload: JsonValue) -> tuple[str, ...]:
        event = Event(id=event_id, type=kind, payload=payload)
        return events.send_event(self._admin, self._guild_id, event).runs

    def _ticket(self, number: int) -> None:
        priority, subject = "high" if number % 5 else "low", self._replay.rng.choice(_SUBJECTS)
        ticket: JsonValue = {"priority": priority, "subject": subject}
        self._send(f"ticket-{4100 + number}", "ticket.opened", ticket)

    def _refund(self, order: str, amount: int, *, approved: bool = True) -> None:
        payload: JsonValue = {"order": order, "amount_usd": amount, "reason": "duplicate charge"}
        [run_id] = self._send(f"refund-{order}", "refund.requested", payload)
        if approved:
            self._replay.run_until(self._replay.rt.clock.now() + timedelta(minutes=12))
            approvals.decide(self._lead, run_id, approvals.Verdict(), approved=True)

    def _pause_mentions(self) -> None:
        patch = schedules.SchedulePatch(paused=True)
        schedules.update_schedule(
            self._lead, self.agents["Scout"], self._routines["mentions"], patch
        )

    def _contractor_leaves(self) -> None:
        person_id = self._people["Contractor"].actor.person_id or ""
        people.remove_person(self._lead, self._guild_id, person_id)

    def _ask_for_a_reminder(self) -> None:
        script = SAMPLE["routines"]["rota"]

        def answer(wake: Wake) -> str:
            made = _call(wake, "schedule_routine", script["given"])
            self._answers.scripts[made] = script
            return str(SAMPLE["chat"]["answer"])

        self._chat(["Scribe"], "On-call rota", SAMPLE["chat"]["asks"], answer)

    def _ask_the_coach(self) -> None:
        review = SAMPLE["review"]

        def answer(wake: Wake) -> str:
            _call(
                wake,
                "studio_edit_routine",
                review["proposal"] | {"schedule_id": self._routines["digest"]},
            )
            return str(review["answer"])

        self._chat(["Coach", "Scribe"], review["name"], review["asks"], answer)

    def _chat(self, names: list[str], name: str, text: str, answer: Callable[[Wake], str]) -> None:
        new = chats.NewChat(agent_ids=tuple(self.agents[each] for each in names), name=name)
        chat = chats.create_chat(self._lead, self._guild_id, new)
        self._answers.in_chat = answer
        messages.send_message(self._lead, chat.id, messages.NewMessage(text=text))

    def _tidy_the_inbox(self) -> None:
        """Single failures have been seen to. The pause that they led to has not."""
        failures = notices.About(topic="failure")
        for item in notices.list_attention(self._lead, self._guild_id, failures).items:
            notices.resolve_one(self._lead, item.id)


def _call(wake: Wake, name: str, arguments: dict[str, object]) -> str | None:
    """One of the agent's tools. Returns the routine that it made, if any."""
    [tool] = [each for each in tools_for_run(wake.scene, wake.run) if each.name == name]
    return tool.call(arguments, None).schedule_id
