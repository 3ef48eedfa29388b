"""Tables that fit the terminal. Every cell is plain text, never markup."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from infra.cli.text import plain

Cell = str | Text | None
_GAP = 2
_UNBOUNDED = 100_000
_COLOURS = {
    word: colour
    for colour, words in {
        "green": "active succeeded ran ready online on",
        "red": "failed auto-paused never-runs needs-repair over-budget offline",
        "yellow": "paused held skipped did_not_run waiting_for_approval off",
        "cyan": "queued starting running busy",
        "dim": "ended cancelled unknown archived upcoming",
    }.items()
    for word in words.split()
}


class Column(NamedTuple):
    title: str
    least: int | None = None
    """The narrowest that it may be wrapped to. None is never wrapped."""
    spare: int = 0
    """If the table is too wide, the column with the highest of these goes first. 0 stays."""
    cut: bool = False
    """Shortened in place of being wrapped."""


def state(word: str | None) -> Text:
    return Text(plain(word or "").replace("_", " "), _COLOURS.get(word or "", ""))


def dim(text: str | None) -> Text:
    return Text(plain(text or ""), "dim")


def bold(text: str) -> Text:
    return Text(plain(text), "bold")


def line(*cells: Cell) -> None:
    _console().print(Text(" " * _GAP).join(_text(cell) for cell in cells if cell), soft_wrap=True)


def table(
    columns: Sequence[Column], rows: Iterable[Sequence[Cell]], *, header: bool = True
) -> None:
    """Columns with nothing in them are left out. In a pipe, each row is one whole line."""
    console, cells = _console(), [[_text(cell) for cell in row] for row in rows]
    natural = {
        index: max(len(column.title) * header, widest)
        for index, column in enumerate(columns)
        if (widest := max((row[index].cell_len for row in cells), default=0))
    }
    if not (widths := _fitted(columns, natural, console.width)):
        for row in cells:
            facts({column.title: cell for column, cell in zip(columns, row, strict=True)})
            console.print()
        return
    grid = Table.grid(padding=(0, _GAP, 0, 0))
    for index, width in widths.items():
        cut = columns[index].cut
        grid.add_column(width=width, no_wrap=cut, overflow="ellipsis" if cut else "fold")
    if header:
        grid.add_row(*(bold(columns[index].title) for index in widths))
    for row in cells:
        grid.add_row(*(row[index] for index in widths))
    _print(console, grid)


def facts(values: Mapping[str, Cell]) -> None:
    grid = Table.grid(padding=(0, _GAP, 0, 0))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in values.items():
        if value:
            grid.add_row(dim(name), _text(value))
    _print(_console(), grid)


def passage(title: str, text: str | None) -> None:
    if text:
        console = _console()
        console.print(Text("\n") + dim(title))
        _print(console, Padding(_text(text), (0, 0, 0, _GAP), expand=False))


@contextmanager
def working(words: str) -> Iterator[None]:
    """A spinner on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    with Console(stderr=True).status(_text(words)):
        yield


def _fitted(columns: Sequence[Column], natural: dict[int, int], room: int) -> dict[int, int]:
    """The width of each column that stays. Empty if even those that must stay do not fit."""
    widths = {index: min(width, columns[index].least or width) for index, width in natural.items()}
    while (free := room - sum(widths.values()) - _GAP * (len(widths) - 1)) < 0:
        sparest = max(widths, key=lambda index: columns[index].spare)
        if not columns[sparest].spare:
            return {}
        del widths[sparest]
    while free and (short := [index for index in widths if widths[index] < natural[index]]):
        share = max(1, free // len(short))
        for index in short:
            more = min(share, free, natural[index] - widths[index])
            widths[index], free = widths[index] + more, free - more
    return widths


def _print(console: Console, laid_out: Table | Padding) -> None:
    for segments in console.render_lines(laid_out, pad=False):
        text = Text.assemble(*((each.text, each.style or "") for each in segments))
        text.rstrip()
        console.print(text, soft_wrap=True)


def _text(cell: Cell) -> Text:
    return cell if isinstance(cell, Text) else Text(plain(cell or ""))


def _console() -> Console:
    width = None if sys.stdout.isatty() else _UNBOUNDED
    return Console(width=width, markup=False, emoji=False, highlight=False)
