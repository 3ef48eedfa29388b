"""The geometry of a chart of days. Across is in percent, so that it fits any width unscaled."""

import math
from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

HEIGHT = 150
_LEAST_BAR = 2.0
"""So that one failure among thousands of runs can still be seen."""
_MOST_DATES = 5
_BAR_SHARE = 0.68
_WIDEST_BAR = 6.0


class Series(NamedTuple):
    name: str
    look: str
    values: Sequence[float | None]


class Bar(NamedTuple):
    look: str
    y: float
    height: float


class Day(NamedTuple):
    day: date
    middle: float
    dated: bool
    """Whether its date is written under it."""
    bars: list[Bar]
    words: list[str | None]
    """One for each series. None was not measured."""


class Chart(NamedTuple):
    series: Sequence[Series]
    days: list[Day]
    levels: list[tuple[int, str]]
    slot: float
    bar: float
    height: int = HEIGHT


def chart(
    days: Sequence[date],
    series: Sequence[Series],
    words: Callable[[float], str],
    *,
    stacked: bool = True,
    unit: float = 1,
) -> Chart:
    """Unless they are stacked, each series is drawn in front of the one before.

    The levels are whole numbers of `unit`.
    """
    columns = [[each.values[n] for each in series] for n in range(len(days))]
    tops = [(sum if stacked else max)(value or 0 for value in column) for column in columns]
    step = unit * max(1, _round_up(max(tops) / unit / 3))
    steps = max(1, math.ceil(max(tops) / step))
    scale, slot, every = HEIGHT / (step * steps), 100 / len(days), -(-len(days) // _MOST_DATES)
    drawn = [
        Day(
            day,
            round((n + 0.5) * slot, 2),
            (len(days) - 1 - n) % every == every // 2,
            _bars(series, column, scale, stacked=stacked),
            [None if value is None else words(value) for value in column],
        )
        for n, (day, column) in enumerate(zip(days, columns, strict=True))
    ]
    levels = [(round(HEIGHT - n * step * scale), words(n * step)) for n in range(steps + 1)]
    return Chart(series, drawn, levels, slot, min(slot * _BAR_SHARE, _WIDEST_BAR))


def _bars(
    series: Sequence[Series], column: Sequence[float | None], scale: float, *, stacked: bool
) -> list[Bar]:
    bars: list[Bar] = []
    for each, value in zip(series, column, strict=True):
        if value:
            floor = bars[-1].y if stacked and bars else HEIGHT
            height = round(max(_LEAST_BAR, value * scale), 1)
            bars.append(Bar(each.look, round(floor - height, 1), height))
    return bars


def _round_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    if value <= 0:
        return 0
    power = 10.0 ** math.floor(math.log10(value))
    return next(each * power for each in (1, 2, 5, 10) if each * power >= value)
