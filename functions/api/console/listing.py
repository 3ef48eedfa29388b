"""Whole lists, for a menu."""

from collections.abc import Callable
from typing import TypeVar

from functions.api.console.visits import Visit
from shared.operations.agents import list_agents
from shared.views.agents import AgentView
from shared.views.pages import Page

T = TypeVar("T")


def every(read: Callable[[str | None], Page[T]]) -> list[T]:
    """The items of all pages. `read` takes the cursor."""
    page = read(None)
    items = list(page.items)
    while page.next_cursor:
        page = read(page.next_cursor)
        items += page.items
    return items


def agents_of(visit: Visit) -> list[AgentView]:
    """By name."""
    found = every(lambda cursor: list_agents(visit.caller, visit.guild_id, cursor, 200))
    return sorted(found, key=lambda agent: agent.name.casefold())
