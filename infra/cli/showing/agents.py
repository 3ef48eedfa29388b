"""Agents, as a list and one at a time."""

import shlex

from infra.cli import display
from infra.cli.client import Json
from infra.cli.display import Column, dim, state
from infra.cli.text import say, tell


def show_list(agents: list[Json]) -> None:
    columns = [
        Column("Name", least=16),
        Column("Runner"),
        Column("Reaches", least=20, spare=1, cut=True),
        Column("State"),
        Column("Id", spare=2),
    ]
    rows = (
        [each["name"], each["runner"]["kind"], _target(each), state(_state(each)), dim(each["id"])]
        for each in agents
    )
    display.table(columns, rows)


def show_one(agent: Json) -> None:
    runner, budget = agent["runner"], agent["budget"] or {}
    display.line(display.bold(agent["name"]), dim(agent["id"]))
    display.facts(
        {
            "Runner": f"{runner['kind']} {_target(agent)}",
            "Headers": ", ".join(runner.get("headers", ())),
            "State": state(_state(agent)),
            "Zone": agent["timezone"],
            "Tools": ", ".join(tool["name"] for tool in agent["tools"]),
            "Delivers to": agent["default_channel"],
            "Daily budget": ", ".join(
                f"{n:g} {unit}" for unit, n in budget.items() if n is not None
            ),
            "Memory": "on" if agent["memory_enabled"] else "off",
        }
    )
    display.passage("System prompt", agent["system_prompt"])


def show_added(agent: Json) -> None:
    name = shlex.quote(agent["name"])
    say(f'Added the agent "{agent["name"]}".')
    if agent["runner"]["kind"] == "webhook":
        say(f"Its signing secret, shown this once: {agent['signing_secret']}")
    if agent["runner"]["kind"] == "pull":
        tell(f"Start its worker: routines work --agent {name} -- COMMAND")
    else:
        tell(f"Try it: routines agents test {name}")


def _target(agent: Json) -> str:
    return next(
        (agent["runner"][key] for key in ("url", "model", "arn") if key in agent["runner"]), ""
    )


def _state(agent: Json) -> str:
    if agent["archived"] or agent["busy"]:
        return "archived" if agent["archived"] else "busy"
    return {None: "ready", True: "online", False: "offline"}[agent["online"]]
