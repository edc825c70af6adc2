"""A chart as an image, since an untrusted notebook drops inline SVG and an image can run no script."""

from __future__ import annotations

import base64

from ..analysis.charts.chart import Chart
from . import markup

_ALT_CHARS = 1_000
_MOST_POINTS_DRAWN_TWICE = 400


def chart_html(chart: Chart) -> str:
    """The chart, and a narrow drawing of it that the stylesheet shows in its place where there is little room."""
    words = markup.shortened(chart.plot.alt_text, _ALT_CHARS)
    try:
        pictures = [_image(chart.svg, words, 'style="max-width:100%;min-width:440px;border-radius:8px"')]
        if len(chart.plot.points) <= _MOST_POINTS_DRAWN_TWICE:
            pictures.append(_image(chart.narrow_svg, words, 'class="asw-narrow" hidden style="display:none"'))
    except (ValueError, ImportError) as error:  # a chart must not hide a paid answer
        return markup.callout("caution", "This chart could not be drawn.", f"{words}\n{markup.shortened(error)}")
    return markup.block("chart", *pictures)


def _image(svg: str, words: str, attributes: str) -> str:
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    return f'<img alt="{markup.escape(words, quote=True)}" src="{source}" {attributes}>'
