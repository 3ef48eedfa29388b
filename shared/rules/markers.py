"""The words with which an agent says whether its output is worth anyone's time."""

import re

_MOST_ASIDE = 300
"""Beside a marker, this many characters are a remark such as "nothing new". More is a report."""

# Models dress a marker in emphasis, backticks or quotes. `[send](url)` is a link.
_DRESS = r"[*_`\"']{0,3}"
_SILENT = r"(?i:\\?\[ ?SILENT ?\\?\])(?!\()"
_SEND = r"(?i:\\?\[ ?SEND ?\\?\])(?!\()"
_ALL_IS_WELL = r"HEARTBEAT\\?_OK(?![A-Za-z0-9]|_[A-Za-z0-9])"


def _dressed(marker: str) -> str:
    return rf"(?P<dress>{_DRESS})(?:{marker})[.!:]?(?P=dress)[.!:]?"


_OPENS_SILENT = re.compile(_DRESS + _SILENT)
_OPENS_SEND = re.compile(_dressed(_SEND))
_QUIET = re.compile(_dressed(f"{_SILENT}|{_ALL_IS_WELL}"))
_STRAY = re.compile(r"(?P<dress>[*_`]{0,3})\[(?:SILENT|SEND)\](?!\()(?P=dress) ?")
_FENCED = re.compile(r"```\w*\n(.{1,40})\n```")


def is_quiet(output: str | None) -> bool:
    """Whether the agent said that it has nothing to say. An empty output does not say so."""
    text = _trimmed(output)
    if _OPENS_SILENT.match(text):
        return True
    rest = _without_quiet_marker(text)
    return rest != text and len(rest) <= _MOST_ASIDE and not _OPENS_SEND.match(text)


def for_readers(output: str | None) -> str | None:
    """The output without its markers, or None if there is nothing to pass on."""
    if is_quiet(output):
        return None
    text = _trimmed(output)
    if opening := _OPENS_SEND.match(text):
        text = text[opening.end() :].strip()
    text = _without_quiet_marker(text)
    return _STRAY.sub(_gap, text).strip() or None


def _gap(marker: re.Match[str]) -> str:
    """What is left of a marker keeps its neighbours apart, lest they join into another."""
    return " " if marker.string[marker.start() - 1].strip() else ""


def _trimmed(output: str | None) -> str:
    text = (output or "").strip().lstrip("\ufeff\u200b").lstrip()
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced and _QUIET.fullmatch(fenced[1]) else text


def _without_quiet_marker(text: str) -> str:
    """A marker counts where it opens the text, or is alone on its last line."""
    if opening := _QUIET.match(text):
        return text[opening.end() :].strip()
    before, _, last = text.rpartition("\n")
    return before.strip() if _QUIET.fullmatch(last.strip()) else text
