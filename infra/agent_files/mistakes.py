"""Mistakes in files, each with its place and its cure."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shared.rules.errors import Invalid

_MOST_LISTED = 20


class Mistake(NamedTuple):
    file: Path
    line: int
    detail: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.detail}"


class Mistakes(Invalid):
    code = "bad-files"

    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = sorted(set(mistakes))
        lines = [str(mistake) for mistake in self.mistakes[:_MOST_LISTED]]
        if more := len(self.mistakes) - len(lines):
            lines.append(f"…and {more} more.")
        super().__init__("\n".join(lines))


def mistake(file: Path, line: int, detail: str) -> Mistakes:
    return Mistakes([Mistake(file, line, detail)])
