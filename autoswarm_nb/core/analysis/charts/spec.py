"""A chart as Vega-Lite, and that as a picture. Names and values go in as data, and never into an expression."""

from __future__ import annotations

import copy
import re
import textwrap

from . import axes
from .axes import CHARACTER_PIXELS, Spec, label
from .periods import in_calendar_order
from .plot import Plot
from .words import as_heading, figure, in_words

WIDE, NARROW = 620, 320
"""The widths of a whole picture, in pixels."""

_PADDING = 16
_AXIS_PIXELS = 70
_BAR_HEIGHT = 26
_MOST_DOTS = 40
_MOST_FIGURES_ON_BARS = 25
_COORDINATES = re.compile(r' (?:d|transform)="[^"<>]*"(?=[^<]*>)')
_VEGA_LITE = "6.4"
# The first comes with vl-convert, so that text measures alike on every machine.
_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
_SERIES = ["#5b6fdc", "#e08a2c", "#2f9e77", "#d9534f", "#9a6fd0", "#2fa3c4", "#d16ba5", "#8d96a7", "#a3a12f", "#a9744f"]
_SHADES = ["#e4e8fb", "#5b6fdc", "#232f86"]
_PAPER, _INK, _SOFT, _RULE = "#fefefe", "#22262e", "#596274", "#e3e5ea"
# The picture has a ground of its own, so it can be read even where a browser picks the wrong palette.
_DARK = {_PAPER: "#1b1d22", _INK: "#e6e8ee", _SOFT: "#aeb5c4", _RULE: "#363a44"}
THEME = {
    "aria": False,
    "font": _FONT,
    "view": {"stroke": None},
    "mark": {"color": _SERIES[0]},
    "range": {"category": _SERIES},
    "text": {"color": _INK, "fontSize": 12},
    "title": {"anchor": "start", "color": _INK, "fontSize": 15, "offset": 14, "subtitleColor": _SOFT},
    "axis": {
        **dict.fromkeys(("labelColor", "titleColor"), _SOFT),
        **dict.fromkeys(("gridColor", "domainColor", "tickColor"), _RULE),
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 10,
        "labelLimit": 200,
    },
    "legend": {
        "symbolOpacity": 1,
        "labelColor": _SOFT,
        "titleColor": _SOFT,
        "labelFontSize": 12,
        "titleFontSize": 12,
        "orient": "top",
        "titleFontWeight": "normal",
    },
}


def spec_of(plot: Plot, width: int = WIDE) -> Spec:
    inner = width - 2 * _PADDING
    heading = {"text": _wrapped(plot.title, inner // 8)}
    if plot.subtitle:
        heading["subtitle"] = _wrapped(plot.subtitle, inner // 6)
    spec: Spec = {
        "$schema": f"https://vega.github.io/schema/vega-lite/v{_VEGA_LITE}.json",
        "title": heading,
        "description": plot.alt_text,
        "width": inner,
        "height": 240 if width == WIDE else 200,
        "autosize": {"type": "fit-x", "contains": "content"},
        "padding": _PADDING,
        "background": _PAPER,
        "data": {"values": _values(plot)},
        "encoding": {
            "x": _x_axis(plot, inner - _AXIS_PIXELS),
            "y": axes.number_axis("y", plot.y_title, [y for _, y, _ in plot.points], ticks=5),
        },
        "config": copy.deepcopy(THEME),
    }
    if plot.series:
        names = _series_in_order(spec)
        columns = max(inner // (CHARACTER_PIXELS * min(max(map(len, names)), 24) + 30), 1)
        legend = {"title": None, "columns": columns}
        spec["encoding"]["color"] = {"field": "series", "type": "nominal", "scale": {"domain": names}, "legend": legend}
    _MARKS[plot.kind](spec, plot)
    return spec


def as_svg(spec: Spec) -> str:
    import vl_convert

    svg: str = vl_convert.vegalite_to_svg(spec, vl_version=_VEGA_LITE, allowed_base_urls=[])
    rules = "".join(
        f'[{paint}="{light}"]{{{paint}:{dark}}}' for light, dark in _DARK.items() for paint in ("fill", "stroke")
    )
    start, _, rest = svg.partition(">")
    return f"{start}><style>@media (prefers-color-scheme:dark){{{rules}}}</style>{_COORDINATES.sub(_short, rest)}"


def converted(svg: str, suffix: str) -> bytes:
    import vl_convert

    return vl_convert.svg_to_png(svg, scale=2) if suffix == ".png" else vl_convert.svg_to_pdf(svg)


def _values(plot: Plot) -> list[Spec]:
    xs: list[object] = [x for x, _, _ in plot.points]
    if plot.scale != "number":
        xs = [*axes.category_labels(xs)] if plot.scale == "category" else [*map(axes.in_utc, xs)]
    values: list[Spec] = [{"x": x, "y": y} for x, (_, y, _) in zip(xs, plot.points, strict=True)]
    for value, (_, _, series) in zip(values, plot.points, strict=True):
        if plot.series:
            value["series"] = label(as_heading(in_words(series)) if ", " in plot.y else series)
    return values


def _series_in_order(spec: Spec) -> list[str]:
    names = {value["series"] for value in spec["data"]["values"]}
    is_numbered = all(name.isdecimal() for name in names)
    return sorted(names, key=int) if is_numbered else in_calendar_order(sorted(names)) or sorted(names)


def _x_axis(plot: Plot, width: int) -> Spec:
    xs = [x for x, _, _ in plot.points]
    if plot.scale == "category":
        return axes.category_axis("x", plot.x_title)
    if plot.scale == "time":
        return axes.time_axis(plot.x_title, xs, width)
    numbers = axes.number_axis("x", plot.x_title, xs, ticks=width // 70)
    numbers["axis"] |= {"grid": plot.kind == "scatter", "domain": True}
    return {**numbers, "scale": {"zero": False, "nice": plot.kind == "scatter"}}


def _stands_upright(spec: Spec, plot: Plot, row_pixels: int) -> bool:
    """Whether the labels fit side by side, or are a sequence. If not, this turns the chart on its side."""
    labels = list(dict.fromkeys(value["x"] for value in spec["data"]["values"]))
    longest = max(map(len, labels))
    fits = len(labels) * (longest + 1) * CHARACTER_PIXELS <= spec["width"] - _AXIS_PIXELS
    if fits or (plot.in_sequence and longest <= 10):
        heading = max(8 * len(plot.title), 6 * len(plot.subtitle))
        spec["width"] = min(spec["width"], max(440, heading, 100 * len(plot.points)))
        return True
    encoding, axis = spec["encoding"], {"ticks": False, "labelPadding": 6, "labelLimit": spec["width"] * 2 // 5}
    encoding["x"], encoding["y"] = encoding["y"], {**encoding["x"], "title": None, "axis": axis}
    encoding["x"]["axis"]["tickCount"] = spec["width"] // 110
    spec["height"] = min(row_pixels * len(labels), 1_000)
    return False


def _bars(spec: Spec, plot: Plot) -> None:
    values, encoding = spec["data"]["values"], spec["encoding"]
    is_grouped = plot.kind == "bar" and len({value["x"] for value in values}) < len(values)
    side_by_side = len(_series_in_order(spec)) if is_grouped else 1
    upright = _stands_upright(spec, plot, max(_BAR_HEIGHT, 12 * side_by_side + 10))
    encoding["x" if upright else "y"]["scale"] = {"paddingInner": 0.25, "paddingOuter": 0.15}
    if is_grouped:
        encoding["xOffset" if upright else "yOffset"] = {"field": "series", "sort": _series_in_order(spec)}
    figures = [figure(value["y"]) for value in values]
    is_crowded = upright and sum(len(text) + 1 for text in figures) * CHARACTER_PIXELS > spec["width"] - _AXIS_PIXELS
    if plot.series or is_crowded or len(values) > _MOST_FIGURES_ON_BARS or any(value["y"] < 0 for value in values):
        spec["mark"] = {"type": "bar"}
        return
    for value, text in zip(values, figures, strict=True):
        value["text"] = text
    encoding["y" if upright else "x"]["axis"]["grid"] = upright  # a line would cross the figures
    placed = {"baseline": "bottom", "dy": -4} if upright else {"align": "left", "dx": 4}
    spec["layer"] = [{"mark": "bar"}, {"mark": {"type": "text", **placed}, "encoding": {"text": {"field": "text"}}}]


def _line(spec: Spec, plot: Plot) -> None:
    spec["mark"] = {"type": "line", "strokeWidth": 2, "strokeJoin": "round", "point": len(plot.points) <= _MOST_DOTS}
    spec["encoding"]["y"]["scale"] = {"zero": False}


def _scatter(spec: Spec, plot: Plot) -> None:
    few = len(plot.points) <= 200
    dots = {"type": "circle", "size": 60 if few else 18, "opacity": 0.85 if few else 0.5}
    spec["encoding"]["y"]["scale"] = {"zero": False}
    if not plot.names:
        spec["mark"] = dots
        return
    for value, name in zip(spec["data"]["values"], plot.names, strict=True):
        value["text"] = label(name, 24)
    names = {"mark": {"type": "text", "baseline": "bottom", "dy": -7}, "encoding": {"text": {"field": "text"}}}
    spec["layer"] = [{"mark": dots}, names]
    for channel in ("x", "y"):
        spec["encoding"][channel].setdefault("scale", {})["padding"] = 16


def _histogram(spec: Spec, plot: Plot) -> None:
    for value in spec["data"]["values"]:
        value["end"] = plot.bin_end(value["x"])
    spec["mark"] = {"type": "bar", "binSpacing": 1}
    spec["encoding"]["x"]["bin"] = {"binned": True, "step": plot.bin_width}
    spec["encoding"]["x2"] = {"field": "end"}


def _heatmap(spec: Spec, plot: Plot) -> None:
    encoding, rows = spec["encoding"], _series_in_order(spec)
    legend = {"titleLimit": spec["width"], "gradientLength": 180, "gradientThickness": 8}
    encoding["color"] = {**encoding["y"], "scale": {"range": _SHADES}, "legend": legend}
    del encoding["color"]["axis"]
    encoding["y"] = {**axes.category_axis("series", as_heading(in_words(plot.series))), "sort": rows}
    encoding["y"]["axis"] = {"ticks": False, "labelPadding": 6, "labelLimit": spec["width"] // 3}
    labels = {value["x"] for value in spec["data"]["values"]}
    if not plot.in_sequence and len(labels) * max(map(len, labels)) * CHARACTER_PIXELS > spec["width"] * 2 // 3:
        encoding["x"]["axis"] = {"ticks": False, "labelAngle": -90, "labelLimit": 110}
    spec["height"] = (_BAR_HEIGHT if len(rows) <= 20 else 15) * len(rows)
    spec["mark"] = {"type": "rect", "stroke": _PAPER, "strokeWidth": 1}


def _boxes(spec: Spec, plot: Plot) -> None:
    fields = ("x", "low", "lower", "y", "upper", "high")
    spec["data"]["values"] = [dict(zip(fields, (label(x), *box), strict=True)) for x, *box in plot.table()[1]]
    along = "y" if _stands_upright(spec, plot, _BAR_HEIGHT + 6) else "x"
    scale = spec["encoding"].pop(along) | {"scale": {"zero": False}}

    def reaching(start: str, end: str) -> Spec:
        return {along: {**scale, "field": start}, f"{along}2": {"field": end}}

    spec["layer"] = [
        {"mark": {"type": "rule", "color": _SOFT}, "encoding": reaching("low", "high")},
        {"mark": {"type": "bar", "size": 20}, "encoding": reaching("lower", "upper")},
        {"mark": {"type": "tick", "size": 20, "thickness": 2, "color": _INK}, "encoding": {along: scale}},
    ]


_MARKS = {
    "bar": _bars,
    "stacked_bar": _bars,
    "line": _line,
    "scatter": _scatter,
    "histogram": _histogram,
    "heatmap": _heatmap,
    "box": _boxes,
}


def _wrapped(text: str, characters: int) -> str | list[str]:
    lines = textwrap.wrap(label(text, 240), characters)
    return lines[0] if len(lines) == 1 else lines


def _short(tag: re.Match[str]) -> str:
    """The coordinates cut to hundredths of a pixel, which makes the picture much smaller."""
    return re.sub(r"(\.\d\d)\d+", r"\1", tag[0])
