"""The skills, playbooks and subagents that were applied with an agent."""

from typing import ClassVar

from shared.rules.manifest import Sort, name_key
from shared.rules.model import digest
from shared.store.record import Record


class AgentText(Record):
    kind: ClassVar = "text"
    goes_with_agent: ClassVar = True

    sort: Sort
    name: str
    """What belongs to a subagent has that subagent's name and a slash in front."""
    text: str

    @staticmethod
    def id_for(agent_id: str, sort: Sort, name: str) -> str:
        return f"{agent_id}#{sort}#{digest(name_key(name))[:20]}"
