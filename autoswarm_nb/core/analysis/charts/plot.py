"""What a chart shows, as plain values. They are all that a run's file keeps of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from .words import as_heading, in_words

Kind = Literal["bar", "line", "scatter", "histogram", "stacked_bar", "heatmap", "box"]
Scale = Literal["category", "number", "time"]
Point = tuple[str | int | float, int | float, str]
"""x, y and the name of its series. A time is ISO text, and a histogram's x is where a bin begins."""

MOST_POINTS = 1_500

BOX = ("lowest", "lower quartile", "median", "upper quartile", "highest")
"""The series of a box plot, which has these five points for each x."""

_POINTS_IN_WORDS = 12
_FILTER_CHARS_IN_A_TITLE = 40
_NAMES = {"stacked_bar": "Stacked bar chart", "heatmap": "Heatmap", "box": "Box plot"}


@dataclass(frozen=True)
class Plot:
    kind: Kind
    x: str
    y: str
    scale: Scale
    points: tuple[Point, ...] = field(repr=False)
    series: str = ""
    note: str = ""
    """What was left out, so that the chart could be read."""
    bin_width: int | float = 0
    in_sequence: bool = False
    """The categories follow each other, as months do."""
    filters: tuple[str, ...] = ()
    """Which rows the query kept, such as "region West"."""
    unit: str = ""
    names: tuple[str, ...] = field(default=(), repr=False)
    """Of a scatter's points, when they are few."""

    def __post_init__(self) -> None:
        if not 0 < len(self.points) <= MOST_POINTS:
            raise ValueError(f"a chart has from 1 to {MOST_POINTS:,} points")
        if any(isinstance(x, str) == (self.scale == "number") for x, _, _ in self.points):
            raise ValueError(f"each x of this chart must be a {self.scale}")
        if self.kind == "histogram" and self.scale != "number":
            raise ValueError("a histogram is of numbers")
        if self.kind == "box" and [series for _, _, series in self.points] != [*BOX] * (len(self.points) // len(BOX)):
            raise ValueError("each box has five points")
        if self.names and len(self.names) != len(self.points):
            raise ValueError("each point needs a name, if any has one")

    @property
    def title(self) -> str:
        x, y = in_words(self.x), in_words(self.y)
        if self.kind == "histogram":
            subject = f"distribution of {x}"
        elif self.kind == "box":
            subject = f"spread of {y}" if self.x == self.y else f"spread of {y} by {x}"
        elif self.kind == "scatter":
            subject = f"{y} against {x}"
        elif ", " in self.y and self.series:
            subject = f"{' and '.join(map(in_words, self.y.split(', ')))} by {x}"
        else:
            subject = f"{y} by {x}" + (f" and {in_words(self.series)}" if self.series else "")
        return as_heading(f"{subject}, for {self._filter}" if self._is_filter_in_title else subject)

    @property
    def subtitle(self) -> str:
        where = f"For {self._filter}." if self.filters and not self._is_filter_in_title else ""
        whiskers = "Boxes hold the middle half; lines reach the lowest and highest." if self.kind == "box" else ""
        return " ".join(filter(None, [where, whiskers, self.note]))

    @property
    def x_title(self) -> str:
        return _with_unit(self.x, self.unit if self.kind == "histogram" else "")

    @property
    def y_title(self) -> str:
        return _with_unit(self.y, "" if self.kind == "histogram" else self.unit)

    @property
    def _filter(self) -> str:
        return " and ".join(self.filters)

    @property
    def _is_filter_in_title(self) -> bool:
        return 0 < len(self._filter) <= _FILTER_CHARS_IN_A_TITLE

    @property
    def alt_text(self) -> str:
        def said(point: Point) -> str:
            x, y, series = point
            place = f"from {x}" if self.kind == "histogram" else str(x)
            return f"{place}{series and f' ({series})'}: {y if isinstance(y, int) else round(y, 4):,}"

        if len(self.points) <= _POINTS_IN_WORDS:
            values = "; ".join(map(said, self.points))
        else:
            low, *_, high = sorted(self.points, key=lambda point: point[1])
            values = f"{len(self.points):,} values. Lowest, {said(low)}. Highest, {said(high)}"
        name = _NAMES.get(self.kind, f"{self.kind.capitalize()} chart")
        return f"{name}. {self.title}. {values}. {self.subtitle}".strip()

    def bin_end(self, start: Any) -> float:
        end: float = start + self.bin_width
        return end if isinstance(end, int) else float(f"{end:.15g}")

    def table(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        """The columns and rows of what is drawn."""
        if self.kind == "histogram":
            return ["from", "to", self.y], [(x, self.bin_end(x), y) for x, y, _ in self.points]
        if self.kind == "box":
            boxes = (self.points[start : start + len(BOX)] for start in range(0, len(self.points), len(BOX)))
            return [self.x, *BOX], [(box[0][0], *(y for _, y, _ in box)) for box in boxes]
        if self.series:
            return [self.x, self.series, self.y], [(x, series, y) for x, y, series in self.points]
        return [self.x, self.y], [(x, y) for x, y, _ in self.points]


def _with_unit(column: str, unit: str) -> str:
    words = as_heading(in_words(column))
    return f"{words} ({unit})" if unit and not words.endswith(")") else words
