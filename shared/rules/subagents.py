"""Names under a subagent."""


def qualified(subagent: str | None, name: str) -> str:
    return f"{subagent}/{name}" if subagent else name


def nearest_first(subagent: str | None, name: str) -> list[str]:
    """What `name` may mean to a subagent: its own, then each of its parents'."""
    if not subagent:
        return [name]
    return [qualified(subagent, name), *nearest_first(subagent.rpartition("/")[0], name)]
