"""Cutting a long text into the messages that a chat service takes."""

import re

MOST_PARTS = 10
_FENCE = "```"
_FENCE_LINE = re.compile(r"^[ \t]*```(?!.*```)", re.MULTILINE)
_OPEN_ENTITY = re.compile(r"&[a-z]{0,3}$")


def in_parts(text: str, limit: int, link: str, *, more: bool = False) -> list[str]:
    """Messages of up to `limit` each. If they cannot hold it all, the last says where it is.

    A code block that is cut is closed, and opened again. `more` says that `text` is only a start.
    """
    parts: list[str] = []
    while text and len(parts) < MOST_PARTS:
        part, text = _first_part(text, limit)
        if part.strip():
            parts.append(part)
    if text or more:
        return [*parts[: MOST_PARTS - 1], f"The rest is too long to post. It is on the run: {link}"]
    return parts


def _first_part(text: str, limit: int) -> tuple[str, str]:
    if len(text) <= limit and _length(text) <= limit:
        return text, ""
    room = limit - len(f"\n{_FENCE}")
    head = text[:room]
    while (over := _length(head) - room) > 0:
        head = head[: -((over + 1) // 2)]
    gap = next((gap for gap in ("\n\n", "\n", " ") if head.rfind(gap) > len(head) // 2), "")
    part = head[: head.rfind(gap)] if gap else _OPEN_ENTITY.sub("", head)
    rest = text[len(part) + len(gap) :]
    if len(_FENCE_LINE.findall(part)) % 2:
        return f"{part}\n{_FENCE}", f"{_FENCE}\n{rest}"
    return part, rest.lstrip("\n")


def _length(text: str) -> int:
    """As JavaScript counts, where most emoji are two."""
    return len(text.encode("utf-16-le")) // 2
