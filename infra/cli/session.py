"""What one command works on: a server, a guild, and the things in it by name."""

import re
from collections.abc import Callable
from datetime import UTC, tzinfo
from functools import cached_property
from zoneinfo import ZoneInfo

from infra.cli.client import Json, connect, named
from infra.cli.text import confirm, print_json, say
from shared.rules.errors import Invalid
from shared.rules.ids import guild_of

_A_PAGE = 200
_LONGEST_SEARCH = 200


def is_id(text: str | None, prefix: str) -> bool:
    return bool(re.fullmatch(rf"{prefix}_[0-9a-v]{{10,30}}", text or ""))


class Session:
    def __init__(self, guild: str | None = None, as_json: bool = False) -> None:
        self.client, self.as_json, self._guild = connect(), as_json, guild

    @cached_property
    def guild(self) -> Json:
        return self.client.guild(self._guild)

    @property
    def path(self) -> str:
        return f"/api/guilds/{self.guild['id']}"

    @property
    def zone(self) -> tzinfo:
        """The guild's, in which its calendar and its budgets count days too."""
        return ZoneInfo(self.guild["timezone"]) if self.guild["timezone"] else UTC

    @cached_property
    def agents(self) -> list[Json]:
        return self.all("agents")

    def all(self, things: str, **query: object) -> list[Json]:
        return list(self.client.items(f"{self.path}/{things}", limit=_A_PAGE, **query))

    def near(self, name: str | None) -> None:
        """An id names its own guild, so one needs no --guild."""
        if not self._guild and name and (guild_id := guild_of(name)) != "gld_":
            self._guild = guild_id

    def find(self, noun: str, name: str) -> Json:
        self.near(name)
        return named(self.all(f"{noun}s"), name, noun)

    def delete(self, noun: str, name: str, warning: str, *, yes: bool) -> None:
        found = self.find(noun, name)
        confirm(f'Delete "{found["name"]}"? {warning}', yes=yes)
        self.client.request("DELETE", f"/api/{noun}s/{found['id']}")
        self.answer({"deleted": found["id"]}, f'Deleted "{found["name"]}".')

    def agent(self, name: str | None) -> Json:
        """A lone agent needs no name."""
        if name:
            return self.find("agent", name)
        awake = [agent for agent in self.agents if not agent["archived"]]
        if len(awake) == 1:
            return awake[0]
        if not awake:
            raise Invalid("This guild has no agent yet. Add one with `routines agents add NAME`.")
        names = ", ".join(f'"{agent["name"]}"' for agent in awake[:10])
        raise Invalid(f"Say which agent with --agent: {names}{', …' * (len(awake) > 10)}.")

    def agent_id(self, name: str | None) -> str | None:
        return self.agent(name)["id"] if name else None

    def agent_name(self, agent_id: str | None) -> str:
        return next((each["name"] for each in self.agents if each["id"] == agent_id), "")

    def routine(self, name: str, agent: str | None = None) -> Json:
        """Its row of the overview, whatever its source."""
        self.near(name)
        agent_id = self.agent_id(agent)
        search = {"schedule_id": name} if is_id(name, "sch") else {"q": name[:_LONGEST_SEARCH]}
        rows = self.all("overview", agent_id=agent_id, **search)
        return named(rows or self.all("overview", agent_id=agent_id), name, "routine")

    def answer(self, value: Json, words: str | Callable[[], object]) -> None:
        """The value for a script, or else words for a person."""
        if self.as_json:
            print_json(value)
        elif callable(words):
            words()
        elif words:
            say(words)


def path_of(routine: Json) -> str:
    if routine["agent_id"]:
        return f"/api/agents/{routine['agent_id']}/schedules/{routine['id']}"
    return f"/api/jobs/{routine['id']}"
