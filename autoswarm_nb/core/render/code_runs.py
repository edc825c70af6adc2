"""Code that an agent ran: the figures that it drew, and its text with what it printed."""

from __future__ import annotations

from ..analysis.python.code_run import CodeRun
from ..analysis.python.findings import figures_of
from ..record.log import RunLog
from . import markup
from .markdown.code import code_html

_STYLE = "max-width:100%;border-radius:8px"


def figures_html(log: RunLog, most: int) -> str:
    figures = figures_of(log)
    sources = (markup.escape(f"data:image/png;base64,{figure}", quote=True) for figure in figures[-most:])
    images = (f'<img alt="A figure that the code drew" src="{source}" style="{_STYLE}">' for source in sources)
    shown = "".join(markup.block("chart", image) for image in images)
    return shown + markup.more(max(len(figures) - most, 0), "figures, which a saved report shows")


def source_html(run: CodeRun, most: int) -> str:
    return code_html(markup.clipped(run.code.strip(), most), "python")


def printed_html(run: CodeRun, most: int) -> str:
    """Lines are not wrapped, since the columns of a printed table must stay in line."""
    if not run.printed:
        return ""
    text = markup.escape(markup.clipped(run.printed, most))
    label = markup.block("label", markup.quiet("It printed"))
    return f'{label}<pre dir="ltr" style="white-space:pre;overflow:auto">\n{text}</pre>'


def gist(run: CodeRun) -> str:
    """The code on one line, without its imports and comments."""
    lines = (line.strip() for line in run.code.splitlines())
    return "; ".join(line for line in lines if line and not line.startswith(("import ", "from ", "#")))
