"""The geometry of the page's charts. The templates draw them, in HTML and inline SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

WIDTH, HEIGHT = 420, 190
LEFT, RIGHT, TOP, BOTTOM = 44, WIDTH - 34, 10, HEIGHT - 26
_MOST_X_LABELS = 5


class Bar(NamedTuple):
    name: str
    text: str
    percent: float


@dataclass(frozen=True)
class BarChart:
    title: str
    bars: list[Bar]


class Point(NamedTuple):
    x: float
    y: float
    tip: str


@dataclass(frozen=True)
class LineChart:
    title: str
    lines: dict[str, list[Point]]
    x_labels: list[tuple[float, str]]
    y_labels: list[tuple[float, str]]


class Tile(NamedTuple):
    text: str
    heat: float
    """From 0 for its column's worst to 1 for the best."""


@dataclass(frozen=True)
class HeatMap:
    title: str
    columns: list[str]
    rows: dict[str, list[Tile | None]]


def bar_chart(title: str, values: Mapping[str, float], form: str) -> BarChart:
    longest = max(values.values()) or 1
    bars = [Bar(name, form.format(value), 100 * value / longest) for name, value in values.items()]
    return BarChart(title, bars)


def line_chart(
    title: str, steps: Sequence[str], lines: Mapping[str, dict[int, float]]
) -> LineChart:
    """Each line has a value at some of the `steps`, by their index."""
    values = [value for line in lines.values() for value in line.values()]
    margin = max(0.1 * (max(values) - min(values)), 0.2)
    low, high = min(values) - margin, max(values) + margin
    low = max(low, 0) if min(values) >= 0 else low

    def x(step: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * step / max(len(steps) - 1, 1), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low), 1)

    points = {
        name: [Point(x(i), y(v), f"{name}, {steps[i]}: {v:.2f}") for i, v in sorted(line.items())]
        for name, line in lines.items()
    }
    stride = -(-len(steps) // _MOST_X_LABELS)
    x_labels = [(x(step), steps[step]) for step in range(len(steps) - 1, -1, -stride)]
    y_labels = [(y(value), f"{value:.1f}") for value in (low, (low + high) / 2, high)]
    return LineChart(title, points, x_labels, y_labels)


def heat_map(
    title: str, columns: Mapping[str, Mapping[str, float]], lower_is_better: bool = False
) -> HeatMap:
    """Each column is shaded on its own scale, since directions differ far more than paths do."""

    def tile(column: Mapping[str, float], row: str) -> Tile | None:
        if row not in column:
            return None
        low, high = min(column.values()), max(column.values())
        if low == high:
            return Tile(f"{low:.1f}", 1.0)
        heat = (column[row] - low) / (high - low)
        return Tile(f"{column[row]:.1f}", 1 - heat if lower_is_better else heat)

    names = dict.fromkeys(row for column in columns.values() for row in column)
    rows = {row: [tile(column, row) for column in columns.values()] for row in names}
    return HeatMap(title, list(columns), rows)
