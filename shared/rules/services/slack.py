"""Messages for a Slack incoming webhook, in Slack's own dialect of Markdown."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pydantic import JsonValue

from shared.rules.services.parts import MOST_PARTS, in_parts

LIMIT = 3000
"""Slack cuts a message near 4,000 characters wherever that falls, even inside a code block."""
_MOST_READ = 2 * LIMIT * MOST_PARTS
_PARSER = MarkdownIt("js-default")
_MARKS = {"strong": "*", "em": "_", "s": "~"}
_BROADCAST = re.compile(r"(?<![\w/])@(?=(?:everyone|channel|here)\b)", re.IGNORECASE)
# Between angle brackets, anything but an address is a command, such as `!everyone`.
_ADDRESS = re.compile(r"(?:https?://|mailto:)[^\s<>|]+", re.IGNORECASE)


def output_bodies(text: str, link: str) -> list[JsonValue]:
    start = text[:_MOST_READ]
    converted = to_mrkdwn(start) or _escaped(start)
    return [{"text": part} for part in in_parts(converted, LIMIT, link, more=start != text)]


def notice_body(title: str, detail: str, link: str | None) -> JsonValue:
    words = in_parts(f"*{_escaped(title)}*\n{_escaped(detail)}", LIMIT - 400, "")[0].strip()
    return {"text": f"{words}\n<{link}>" if link else words}


def to_mrkdwn(markdown: str) -> str:
    """Nothing in the result mentions anyone. A table becomes lines, since Slack has none."""
    page = _Page()
    for token in _PARSER.parse(markdown):
        page.take(token)
    return "\n".join(page.lines).strip("\n")


@dataclass
class _Page:
    lines: list[str] = field(default_factory=list)
    numbers: list[int | None] = field(default_factory=list)
    """For each open list, its next item's number, or None if it has bullets."""
    bullet: str = ""
    quotes: int = 0
    bold: bool = False
    cells: list[str] | None = None

    def take(self, token: Token) -> None:
        match token.type:
            case "inline" if self.cells is not None:
                self.cells.append(_inline(token.children or (), bold=self.bold))
            case "inline":
                self._write(_inline(token.children or (), bold=self.bold))
            case "fence" | "code_block":
                self._write_code(token.content.rstrip("\n"))
            case "hr":
                self._write("———")
            case "tr_open":
                self.cells = []
            case "tr_close":
                self._write(" | ".join(self.cells or ()))
                self.cells = None
            case _:
                self._nest(token)
        if token.level == 0 and token.nesting <= 0:
            self.lines.append("")

    def _nest(self, token: Token) -> None:
        match token.type:
            case "heading_open" | "heading_close" | "thead_open" | "thead_close":
                self.bold = token.nesting > 0
            case "blockquote_open" | "blockquote_close":
                self.quotes += token.nesting
            case "bullet_list_open":
                self.numbers.append(None)
            case "ordered_list_open":
                self.numbers.append(int(token.attrs.get("start", 1)))
            case "bullet_list_close" | "ordered_list_close":
                self.numbers.pop()
            case "list_item_open":
                number = self.numbers[-1]
                self.bullet = "• " if number is None else f"{number}. "
                self.numbers[-1] = None if number is None else number + 1

    def _write(self, text: str) -> None:
        for line in text.split("\n"):
            indent = "    " * (len(self.numbers) - bool(self.bullet))
            self.lines.append(f"{'> ' * bool(self.quotes)}{indent}{self.bullet}{line}")
            self.bullet = ""

    def _write_code(self, code: str) -> None:
        if self.bullet:
            self._write("")
        self.lines += ["```", _escaped(code), "```"]


def _inline(tokens: Sequence[Token], *, bold: bool) -> str:
    written: list[str] = []
    link: tuple[str, int] | None = None
    for token in tokens:
        if token.type == "link_open":
            link = str(token.attrs["href"]), len(written)
        elif token.type == "link_close" and link:
            address, start = link
            written[start:], link = [_link(address, "".join(written[start:]))], None
        elif token.type == "image":
            label = _escaped(token.content)
            written.append(label if link else _link(str(token.attrs["src"]), label))
        elif not (bold and token.tag == "strong"):
            written.append(_span(token))
    text = "".join(written)
    return f"*{text}*" if bold and text else text


def _span(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.type == "code_inline":
        return f"`{_escaped(token.content)}`"
    return _MARKS.get(token.tag) or _escaped(token.content)


def _link(address: str, label: str) -> str:
    target, label = _escaped(address), label.replace("\n", " ")
    if not _ADDRESS.fullmatch(address):
        return f"{label} ({target})" if target else label
    return f"<{target}>" if label in ("", target) else f"<{target}|{label}>"


def _escaped(text: str) -> str:
    """With a space of no width in `@here`, for the services that copy Slack and would ping."""
    return _BROADCAST.sub("@\u200b", html.escape(text, quote=False))
