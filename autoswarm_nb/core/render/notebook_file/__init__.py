"""A conversation as a notebook of ordinary cells, which needs no model, no key and none of this package."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...analysis.basis import basis_of, cited_calls, is_on_tables
from ...analysis.charts import spec
from ...analysis.charts.chart import Chart
from ...analysis.doubts import doubts_of
from ...analysis.evidence.cautions import remarks
from ...analysis.python.code_run import CodeRun
from ...analysis.python.source import as_cell, variable_for
from ...analysis.sql.rows import QueryRows
from ...base.figures import listed
from ...record import events as ev
from ...record.log import RunLog
from ...tools.protocol import ToolCall
from ..changes import NOT_WRITTEN
from ..front_matter import data_of, date_of, title_of
from ..results import result_html
from .chart_cells import DRAW, chart_source
from .sources import Sources

Cell = dict[str, Any]

_SHOWN_ROWS = 20
_SHOWN_CHARS = 20_000
_MARKUP = re.compile(r"[\\`*_\[\]<>|$&~#]")
_ACTIVE = re.compile(r"(?P<code>(`+).*?\2)|\\.|[<$]|!(?=\[)", re.DOTALL)
_ABOUT = (
    "A language model wrote the answers and the queries. The cells need no model or key, and give the figures behind "
    "each answer. **The answers are text: they do not change when the data or the cells do.**"
)


def notebook_text(log: RunLog, title: str | None, sources: Sources) -> str:
    """The file's text. `sources` learns which tables must be copied beside it."""
    turns = [turn for turn in log.conversation if turn.has_a_finding]
    writer = _Writer(sources)
    body = [cell for number, turn in enumerate(turns, 1) for cell in writer.cells(number, turn)]
    setup = sources.setup(DRAW if writer.has_charts else None)
    cells = [_markdown(_front(log, title, sources.folder if sources.copies else None))]
    cells += [*([_code(setup)] if setup else []), *body]
    content = {
        "cells": [{**cell, "id": f"cell-{number}"} for number, cell in enumerate(cells, 1)],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


class _Writer:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._written: set[int] = set()
        self.has_charts = False

    def cells(self, number: int, turn: RunLog) -> Iterator[Cell]:
        yield _markdown(_question_and_answer(number, turn))
        own = basis_of(turn)
        self._written |= {id(event.call) for event in turn.tool_runs if event.call in own}
        asked_here = {id(event.call) for event in turn.tool_runs}
        # An answer may quote a query that an earlier turn abandoned.
        quoted = [
            call for call in cited_calls(turn) if is_on_tables(call) and id(call) not in self._written | asked_here
        ]
        self._written |= set(map(id, quoted))
        calls = [*quoted, *own]
        for place, call in enumerate(calls, 1):
            yield from self._of_call(call, turn, f"result_{number}" + (f"_{place}" if calls[1:] else ""))

    def _of_call(self, call: ToolCall, turn: RunLog, variable: str) -> Iterator[Cell]:
        if code := call.attachment(CodeRun):
            frames = [self._sources.frame(name, variable_for(name), turn) for name in code.reads]
            source = "\n".join([*frames, "", as_cell(code.code, code.reads)]).strip()
            printed = [{"output_type": "stream", "name": "stdout", "text": code.printed}] if code.printed else []
            caution = "# A model wrote this code, and it is not confined here. Read it before you run it."
            yield _code(f"{caution}\n{source}", *printed, *map(_picture, code.figures))
        elif rows := call.attachment(QueryRows):
            shown = {
                "text/html": result_html(rows.seen, (), _SHOWN_ROWS, _SHOWN_CHARS),
                "text/plain": rows.seen.as_csv(),
            }
            outputs = [{"output_type": "display_data", "data": shown, "metadata": {}}] if rows.is_as_queried else []
            yield _code(f"{self._sources.query(rows, variable, turn)}\n{variable}", *outputs)
            if chart := call.attachment(Chart):
                self.has_charts = True
                picture = base64.b64encode(spec.converted(chart.svg, ".png")).decode()
                yield _code(chart_source(chart.plot, variable), _picture(picture, width=chart.spec["width"]))


def _front(log: RunLog, title: str | None, folder: Path | None) -> str:
    data = [f"- **{_plain(name)}**: {_plain(size)}" for name, size in data_of(log).items()]
    notes = dict.fromkeys(event.warning for turn in log.conversation for event in turn.all(ev.FileRead))
    data += [f"- {_plain(note)}" for note in notes if note]
    beside = (
        f"Keep the folder {_plain(folder.name)} beside this file: it has the tables as they were read."
        if folder
        else ""
    )
    return "\n\n".join(
        filter(None, [f"# {_plain(title_of(log, title))}", date_of(log), "\n".join(data), _ABOUT, beside])
    )


def _question_and_answer(number: int, turn: RunLog) -> str:
    first, _, rest = turn.task.strip().partition("\n")
    doubts = [f"> **Doubt:** {_plain(doubt.text)}" for doubt in doubts_of(turn)]
    answered = turn.last(ev.Answered)
    if answered and not isinstance(answered.value, str):
        answer = "\n".join(f"    {line}" for line in answered.text.splitlines())
    else:
        answer = _inert(answered.text) if answered else NOT_WRITTEN
    about_files = {event.warning for event in turn.all(ev.FileRead)}
    notes = [remark for remark in remarks(turn) if remark not in about_files]
    if tools := sorted({call.name for call in cited_calls(turn) if not is_on_tables(call)}):
        notes.append(f"Some of these figures came from {listed(tools)}, which this notebook does not run.")
    parts = [f"## {number}. {_plain(first)}", _plain(rest), *doubts, answer, *(f"*{_plain(note)}*" for note in notes)]
    return "\n\n".join(filter(None, parts))


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _inert(markdown: str) -> str:
    """Markdown whose HTML, images and dollar signs stay text, so that opening the notebook fetches nothing."""
    return _ACTIVE.sub(lambda found: found[0] if found["code"] or found[0][0] == "\\" else f"\\{found[0]}", markdown)


def _markdown(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True)}


def _code(source: str, *outputs: Cell) -> Cell:
    lines = source.splitlines(keepends=True)
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": list(outputs), "source": lines}


def _picture(png: str, width: int | None = None) -> Cell:
    metadata = {"image/png": {"width": width}} if width else {}
    return {"output_type": "display_data", "data": {"image/png": png, "text/plain": "<chart>"}, "metadata": metadata}
