"""Messages for a Discord webhook, which reads Markdown as it is."""

import re

from pydantic import JsonValue

from shared.rules.services.parts import in_parts

LIMIT = 2000
_MARKUP = re.compile(r"[\\*_~`|\[\]<>#]")


def output_bodies(text: str, link: str) -> list[JsonValue]:
    return [_body(part) for part in in_parts(text, LIMIT, link)]


def notice_body(title: str, detail: str, link: str | None) -> JsonValue:
    words = in_parts(f"**{_escaped(title)}**\n{_escaped(detail)}", LIMIT - 400, "")[0].strip()
    return _body(f"{words}\n<{link}>" if link else words)


def _body(content: str) -> JsonValue:
    return {"content": content, "allowed_mentions": {"parse": []}}


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
