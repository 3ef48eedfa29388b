"""How a job's source is spelt, and how the agent behind a job is told from a real one."""

import re

BEHIND_A_JOB = "job"
"""The prefix of such an agent's id."""


def shown_agent_id(agent_id: str | None) -> str | None:
    """To everyone outside, a job has no agent."""
    return None if agent_id and agent_id.startswith(f"{BEHIND_A_JOB}_") else agent_id


def source_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())
