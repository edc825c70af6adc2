"""From a query and the names of its columns to values that can be drawn and read."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..excerpt import cut
from ..sql.query import Connection, QueryError, frame_of
from .periods import in_calendar_order
from .plot import BOX, MOST_POINTS, Kind, Plot, Scale

_MOST_BARS = 60
_LARGEST_BARS = 25
_MOST_SERIES = 10
_MOST_BINS = 30
_MOST_NAMED_POINTS = 25
_LONGEST_LABEL = 100


def drawn(connection: Connection, query: str, kind: Kind, x: str, y: str, color: str) -> tuple[Plot, bool]:
    """The plot, and whether it holds every row and column of the query."""
    chosen = connection.select(query)
    frame = frame_of(chosen.result)
    for name in frame.columns[frame.dtypes == "object"]:  # lists, structs and times of day can only be labels
        frame[name] = frame[name].map(str, na_action="ignore")
    if frame.empty:
        raise QueryError("The query returned no rows, so there is nothing to draw. Check its filters.")
    if not chosen.reads_data:
        raise QueryError("A chart's values must come from the tables, and not be typed into the query.")
    if kind == "histogram" and _is_counted(frame, x, y):
        kind = "bar"
    if kind == "histogram":
        return _histogram(frame[_number_column(frame, x, "x")]), False
    if kind == "box":
        return _boxes(frame, x, y), False
    color = _series_asked(connection, frame, color)
    if kind == "heatmap":
        y, color = _value_and_row(frame, x, y, color)
    shape: Kind = "bar" if kind in ("stacked_bar", "heatmap") else kind
    rows, names = _long_form(frame, shape, x, y, color)
    usable = rows[np.isfinite(rows["y"].astype(float)) & (shape == "bar" or _is_placed(rows["x"]))]
    if usable.empty:
        raise QueryError(f"Every row has NULL for {names['x']} or {names['y']}, so there is nothing to draw.")
    if kind == "heatmap" and (len(usable) > MOST_POINTS or usable[["x", "series"]].nunique().max() > _MOST_BARS):
        raise QueryError(f"A heatmap has room for {_MOST_BARS} labels a side, and {MOST_POINTS:,} cells. Group them.")
    if kind != "heatmap" and (count := usable["series"].nunique()) > _MOST_SERIES:
        raise QueryError(f"{names['series']} has {count:,} values, and a chart has room for {_MOST_SERIES} colours.")
    if kind != "scatter" and usable.duplicated(["x", "series"]).any():
        raise QueryError(f"{names['x']} repeats. Give one row for each, with GROUP BY and an aggregate such as sum().")
    shown, in_sequence = (usable, False) if kind == "scatter" else _in_order(usable, shape, chosen.is_ordered)
    shown, note = {"bar": _largest, "line": _outline, "scatter": _sample}[shape](shown)
    gaps = f"Left out for a missing value: {len(rows) - len(usable):,}." if len(usable) < len(rows) else ""
    scale: Scale = "category" if shape == "bar" else _scale_of(shown["x"])
    points = tuple(zip(_plain(shown["x"], scale), shown["y"].tolist(), shown["series"].tolist(), strict=True))
    plot = Plot(kind, names["x"], names["y"], scale, points, names["series"], f"{note} {gaps}".strip())
    is_whole = len(shown) == len(frame) and len(frame.columns) == len(plot.table()[0])
    labels = _point_names(frame.loc[shown.index], plot) if kind == "scatter" and ", " not in plot.y else ()
    return replace(plot, in_sequence=in_sequence and not note, names=labels), is_whole


def _value_and_row(frame: pd.DataFrame, x: str, y: str, color: str) -> tuple[str, str]:
    """A heatmap's column of numbers and that of its rows' labels, whichever way round they were given."""
    others = frame.drop(columns=_column(frame, x, "x"))
    y = _column(others, y, "y")
    rest = [str(name) for name in others.columns if name != y]
    if color not in rest and len(rest) != 1:
        raise QueryError("A heatmap needs three columns: labels as x and y, and numbers as color.")
    third = color if color in rest else rest[0]
    is_last = list(frame.columns).index(third) > list(frame.columns).index(y)
    return (third, y) if _is_number(frame[third]) and (is_last or not _is_number(frame[y])) else (y, third)


def _point_names(frame: pd.DataFrame, plot: Plot) -> tuple[str, ...]:
    spare = (frame[name] for name in frame.columns if name not in (plot.x, plot.y, plot.series))
    labels = next((column for column in spare if not _is_number(column) and column.is_unique), None)
    return tuple(_plain(labels, "category")) if labels is not None and len(frame) <= _MOST_NAMED_POINTS else ()


def _is_counted(frame: pd.DataFrame, x: str, y: str) -> bool:
    """Whether the query has made a histogram's bins itself, so that they must not be binned again."""
    names_both = x != y and x in frame and y in frame
    return names_both and len(frame) <= _MOST_BARS and frame[x].is_unique and frame[y].dtype.kind in "iu"


def _series_asked(connection: Connection, frame: pd.DataFrame, color: str) -> str:
    """The column to colour by, or "" for a word such as "blue". Raises for a table's column that the query left out."""
    wanted = color.strip(" \"'`").lower()
    if found := [str(column) for column in frame.columns if column.lower() == wanted]:
        return found[0]
    if any(wanted == name.lower() for table in connection.tables.values() for name in table.columns):
        raise QueryError(f"The query's result has no column {color}. Add it to SELECT and GROUP BY, and draw again.")
    return ""


def _long_form(frame: pd.DataFrame, kind: Kind, x: str, y: str, color: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """The columns x, y and series, and what the query calls each."""
    x = _column(frame, x, "x")
    if kind == "bar" and _is_number(frame[x]) and y in frame and not _is_number(frame[y]):
        x, y = y, x  # asked for as lying bars
    others = frame.drop(columns=x)
    listed = [name.strip() for name in y.split(",")]
    if len(listed) > 1 and all(name in others for name in listed):
        parts = [{"x": frame[x], "y": frame[_number_column(others, name, "y")], "series": name} for name in listed]
        names = {"x": x, "y": ", ".join(listed), "series": "measure"}
        return pd.concat(map(pd.DataFrame, parts), ignore_index=True), names
    y = _number_column(others, y, "y")
    rest = others.drop(columns=y)
    if color in rest:
        series = color
    else:
        series = rest.columns[0] if kind != "scatter" and len(rest.columns) == 1 and not frame[x].is_unique else ""
    labels = _plain(frame[series], "category") if series else ""
    return pd.DataFrame({"x": frame[x], "y": frame[y], "series": labels}), {"x": x, "y": y, "series": series}


def _column(frame: pd.DataFrame, name: str, role: str) -> str:
    """The column of this name, or else the only one that contains it, as sum(revenue) contains revenue."""
    wanted = name.strip(" \"'`").lower()
    same = [column for column in frame.columns if column.lower() == wanted]
    like = same or [column for column in frame.columns if wanted and wanted in column.lower()]
    if not same and len(like) != 1:
        raise QueryError(f"{role} must name a column of the query's result: {', '.join(frame.columns) or 'add one'}.")
    return str(like[0])


def _number_column(frame: pd.DataFrame, name: str, role: str) -> str:
    """The numeric column that `name` means. An unknown name means the only numeric one, if there is just one."""
    numeric = [str(column) for column in frame.columns if _is_number(frame[column])]
    if len(numeric) == 1 and name not in frame:
        return numeric[0]
    if (column := _column(frame, name, role)) not in numeric:
        raise QueryError(f"{role} must be numbers, and {column} is not. Cast it, or count rows with GROUP BY.")
    return column


def _is_number(values: pd.Series[Any]) -> bool:
    return values.dtype.kind in "iuf"


def _is_placed(values: pd.Series[Any]) -> Any:
    return np.isfinite(values.astype(float)) if _is_number(values) else values.notna()


def _scale_of(values: pd.Series[Any]) -> Scale:
    return "number" if _is_number(values) else "time" if values.dtype.kind == "M" else "category"


def _plain(values: pd.Series[Any], scale: Scale) -> list[Any]:
    if scale == "number":
        return values.tolist()
    if values.dtype.kind == "M":
        times = values.dropna().dt
        by_day = (times.normalize() == values.dropna()).all()
        by_month = by_day and scale == "category" and (times.day == 1).all()
        clock = "%Y-%m-%dT%H:%M:%S.%f" if scale == "time" else "%Y-%m-%d %H:%M:%S"
        values = values.dt.strftime("%Y-%m" if by_month else "%Y-%m-%d" if by_day else clock)
        values = values.str.removesuffix(".000000")
    return [cut(str(value), _LONGEST_LABEL) for value in values.astype(object).where(values.notna(), "NULL")]


def _in_order(rows: pd.DataFrame, kind: Kind, is_ordered: bool) -> tuple[pd.DataFrame, bool]:
    """The rows in the query's order if it has one, else by time or size, and whether the x values are a sequence."""
    x = rows["x"]
    place: pd.Series[Any] | None = x
    if _scale_of(x) == "category":
        calendar = in_calendar_order(x.dropna().astype(str).unique())
        place = x.astype(str).map({label: turn for turn, label in enumerate(calendar)}) if calendar else None
    if place is None:
        by_size = kind == "bar" and not is_ordered
        place = -rows.groupby("x", dropna=False)["y"].transform("sum").astype(float) if by_size else x.astype(str)
        return rows if is_ordered else rows.loc[place.sort_values(kind="stable").index], False
    in_turn = rows.loc[place.sort_values(kind="stable").index]
    # A line through time runs forward, and months sorted by the alphabet are no order that anyone meant.
    labels = x.dropna().drop_duplicates()
    is_by_label = labels.is_monotonic_increasing or (labels.is_monotonic_decreasing and kind == "line")
    is_a_cycle = _scale_of(x) == "category" and not labels.astype(str).str.contains(r"\d{4}").all()
    if is_ordered and not is_by_label and (kind == "bar" or is_a_cycle):  # a year may begin in April
        return rows, labels.tolist() == in_turn["x"].dropna().drop_duplicates().tolist()
    return in_turn, True


def _largest(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    if (count := rows["x"].nunique(dropna=False)) <= _MOST_BARS:
        return rows, ""
    if _scale_of(rows["x"]) == "time":
        raise QueryError(f"{count:,} dates are too many for bars. Draw a line, or group them by month or year.")
    sizes = rows["y"].astype(float).abs().groupby(rows["x"], dropna=False, observed=True).transform("sum")
    by_size = rows.loc[sizes.sort_values(ascending=False, kind="stable").index]
    kept = by_size["x"].drop_duplicates().head(_LARGEST_BARS)
    return by_size[by_size["x"].isin(kept)], f"The {_LARGEST_BARS} largest of {count:,}."


def _outline(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Thin a long line to the lowest and highest point of each stretch, so that no peak is lost. Also a note."""
    if len(rows) <= MOST_POINTS:
        return rows, ""
    if _scale_of(rows["x"]) == "category":
        raise QueryError(f"{len(rows):,} labels are too many for a line. Cast x to a date or a number, or group it.")
    lines = rows.groupby("series")["y"]
    stretches = MOST_POINTS // (2 * lines.ngroups)
    stretch = rows.groupby([rows["series"], lines.cumcount() * stretches // lines.transform("size")])["y"]
    kept = rows.index.isin(stretch.idxmin()) | rows.index.isin(stretch.idxmax())
    return rows[kept], f"The highs and lows of {len(rows):,} points."


def _sample(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    if _scale_of(rows["x"]) == "category" and rows["x"].nunique() > _MOST_BARS:
        raise QueryError("x has too many labels for a scatter chart. Give it numbers or dates, or draw bars.")
    if len(rows) <= MOST_POINTS:
        return rows, ""
    return rows.sample(MOST_POINTS, random_state=0), f"A random sample of {MOST_POINTS:,} of {len(rows):,} points."


def _histogram(column: pd.Series[Any]) -> Plot:
    values = column.astype(float).to_numpy()
    if not (values := values[np.isfinite(values)]).size:
        raise QueryError(f"Every row has NULL for {column.name}, so there is nothing to draw.")
    least = float(np.ptp(values)) / min(_MOST_BINS, math.ceil(2 * values.size ** (1 / 3)) + 2) or 1
    power = 10 ** math.floor(math.log10(least))
    width = next(step * power for step in (1, 2, 5, 10) if step * power >= least)
    if (values == values.round()).all():
        width = max(int(width), 1)
    bins = np.floor((values / width).round(9))  # or 0.3 would fall short of the bin that begins at 0.3
    first = int(bins.min())
    starts = ((first + index) * width for index in range(_MOST_BINS + 2))
    points = tuple(
        (start if isinstance(start, int) else float(f"{start:.15g}"), count, "")
        for start, count in zip(starts, np.bincount((bins - first).astype(int)).tolist(), strict=False)
    )
    gaps = f"Left out for a missing value: {len(column) - values.size:,}." if values.size < len(column) else ""
    return Plot("histogram", str(column.name), "count", "number", points, note=gaps, bin_width=width)


def _boxes(frame: pd.DataFrame, x: str, y: str) -> Plot:
    """A box for each x. With no other column than x, there is one box, of x."""
    x = _column(frame, x, "x")
    if y in frame and not _is_number(frame[y]):
        x, y = y, x
    y = _number_column(frame if len(frame.columns) == 1 else frame.drop(columns=x), y, "y")
    usable = frame[np.isfinite(frame[y].astype(float))]
    if usable.empty:
        raise QueryError(f"Every row has NULL for {y}, so there is nothing to draw.")
    usable = usable.sort_values(x, kind="stable")
    labels = ["all"] * len(usable) if x == y else _plain(usable[x], "category")
    groups = usable[y].astype(float).groupby(np.array(labels), sort=False)
    if groups.ngroups > _MOST_BARS or groups.ngroups == len(usable):
        raise QueryError(f"A box plot takes raw values as y, not aggregated, and at most {_MOST_BARS} groups as x.")
    boxes = {str(label): values.quantile([0, 0.25, 0.5, 0.75, 1]).tolist() for label, values in groups}
    order = in_calendar_order(boxes) or list(boxes)
    points = tuple((label, value, part) for label in order for part, value in zip(BOX, boxes[label], strict=True))
    gaps = f"Left out for a missing value: {len(frame) - len(usable):,}." if len(usable) < len(frame) else ""
    return Plot("box", x, y, "category", points, note=gaps)
