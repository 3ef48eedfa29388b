"""Printing and asking. Whatever users and agents wrote cannot drive the terminal."""

import json
import re
import sys

from shared.rules.errors import Invalid

# Control characters but for tab and newline, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
NOT_UTF8 = (
    "This is not UTF-8. Save the file as UTF-8. Windows PowerShell's > writes UTF-16: "
    "use Out-File -Encoding utf8."
)


def plain(text: str) -> str:
    """With each character that a terminal would obey spelt out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str | None, most: int = 400) -> str:
    line = " ".join((text or "")[: most * 4].split())
    return line if len(line) <= most else line[: most - 1] + "…"


def say(text: str = "") -> None:
    print(plain(text), flush=True)


def tell(text: str) -> None:
    """Progress and hints, which are no part of a command's result."""
    print(plain(text), file=sys.stderr, flush=True)


def json_bytes(value: object, indent: int | None = 2) -> bytes:
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    return (_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n").encode()


def print_json(value: object, indent: int | None = 2) -> None:
    """As UTF-8, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(json_bytes(value, indent))
    sys.stdout.buffer.flush()


def ask(prompt: str) -> str | None:
    """None at the end of input."""
    print(plain(prompt), end="", file=sys.stderr, flush=True)
    return line.strip() if (line := sys.stdin.readline()) else None


def agrees(question: str) -> bool:
    """With nobody to ask, the answer is no."""
    return sys.stdin.isatty() and (ask(f"{question} [y/N] ") or "").lower() in ("y", "yes")


def confirm(question: str, *, yes: bool, word: str | None = None) -> None:
    """Return only if the user agrees. With nobody to ask, that takes --yes."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Invalid(f"{question} Add --yes to go ahead. Nothing was changed.")
    if not (ask(f"{question} Type {word} to go ahead: ") == word if word else agrees(question)):
        raise Invalid("Nothing was changed.")
