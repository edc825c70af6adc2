"""A chart as a short cell that draws it from its query's frame, in Vega-Lite."""

from __future__ import annotations

import re

from ...analysis.charts.axes import Spec
from ...analysis.charts.periods import in_calendar_order
from ...analysis.charts.plot import MOST_POINTS, Plot
from ...analysis.charts.words import as_heading, in_words
from .literals import literal

DRAW = '''
def draw(frame, title, mark, **encoding):
    """A Vega-Lite chart of the frame."""
    style = {
        "mark": {"color": "#5b6fdc"},
        "title": {"anchor": "start", "fontSize": 15},
        "axis": {"gridColor": "#e3e5ea", "titleFontWeight": "normal", "labelOverlap": True},
        "axisX": {"labelAngle": 0},
        "view": {"stroke": None},
    }
    values = json.loads(frame.to_json(orient="records", date_format="iso", double_precision=15))
    spec = dict(data={"values": values}, title=title, mark=mark, encoding=encoding, width=520)
    return Image(vl_convert.vegalite_to_png({**spec, "config": style}, scale=2), retina=True)
'''

_MOST_UPRIGHT_CHARS = 70
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?")


def chart_source(plot: Plot, frame: str) -> str:
    y, series = plot.y, plot.series
    if series and ", " in y:
        frame = f'{frame}.melt({literal(plot.x)}, {literal(y.split(", "))}, "measure", "value")'
        y = "value"
    if "largest of" in plot.note:
        labels = f"{frame}.groupby({literal(plot.x)})[{literal(y)}].sum().abs().nlargest({len(_labels(plot))}).index"
        frame = f"{frame}[{frame}[{literal(plot.x)}].isin({labels})]"
    elif "random sample" in plot.note:
        frame = f"{frame}.sample({MOST_POINTS}, random_state=0)"
    if plot.scale == "category" and all(map(_ISO_DATE.fullmatch, days := _labels(plot))):
        dates = f"lambda rows: rows[{literal(plot.x)}].astype(str).str[:{len(days[0])}]"
        frame += f".assign(**{{{literal(plot.x)}: {dates}}})"
    mark, encoding = _encoding(plot, y)
    title = {"text": plot.title, "subtitle": plot.subtitle} if plot.subtitle else plot.title
    arguments = {"title": title, "mark": mark, **encoding}
    lines = [f"    {name}={literal(value)}," for name, value in arguments.items()]
    return "\n".join(["draw(", f"    {frame},", *lines, ")"])


def _encoding(plot: Plot, measure: str) -> tuple[object, Spec]:
    x, y = _x_channel(plot), _channel(measure, "quantitative", plot.y_title)
    color = {"color": _channel(plot.series, "nominal", as_heading(in_words(plot.series)))} if plot.series else {}
    match plot.kind:
        case "histogram":
            ends = [plot.points[0][0], plot.bin_end(plot.points[-1][0])]
            return "bar", {"x": x | {"bin": {"step": plot.bin_width, "extent": ends}}, "y": {"aggregate": "count"}}
        case "heatmap":
            rows = in_calendar_order(series for _, _, series in plot.points)
            is_named = rows and not rows[0][0].isdecimal()
            return "rect", {"x": x, "y": color["color"] | ({"sort": rows} if is_named else {}), "color": y}
        case "line" | "scatter":
            y["scale"] = {"zero": False}
            return "line" if plot.kind == "line" else "circle", {"x": x, "y": y, **color}
    labels = _labels(plot)
    is_lying = not plot.in_sequence and sum(len(label) + 1 for label in labels) > _MOST_UPRIGHT_CHARS
    across, along = ("y", "x") if is_lying else ("x", "y")
    heights = [height for _, height, _ in plot.points]
    if not (plot.series or plot.in_sequence) and heights == sorted(heights, reverse=True):
        x["sort"] = f"-{along}"
    if plot.kind == "box":
        return {"type": "boxplot", "extent": "min-max"}, {along: y} if plot.x == plot.y else {across: x, along: y}
    if plot.kind == "bar" and len(labels) < len(plot.points):
        color[f"{across}Offset"] = {"field": color["color"]["field"]}
    return "bar", {across: x, along: y, **color}


def _x_channel(plot: Plot) -> Spec:
    if plot.scale == "number":
        return _channel(plot.x, "quantitative", plot.x_title) | {"scale": {"zero": False}}
    if plot.scale == "time":
        is_by_month = all(str(x)[7:] == "-01" for x, _, _ in plot.points)
        return _channel(plot.x, "temporal", plot.x_title) | ({"axis": {"format": "%b %Y"}} if is_by_month else {})
    channel, labels = _channel(plot.x, "ordinal", plot.x_title), _labels(plot)
    is_by_value = plot.in_sequence and labels[0][:1].isdecimal() and not re.search("[A-Za-z/]", labels[0])
    return channel if is_by_value or labels == sorted(labels) else channel | {"sort": labels}


def _labels(plot: Plot) -> list[str]:
    return list(dict.fromkeys(str(x) for x, _, _ in plot.points))


def _channel(column: str, kind: str, title: str) -> Spec:
    return {"field": re.sub(r"""[.\[\]\\'"]""", r"\\\g<0>", column), "type": kind, "title": title}
