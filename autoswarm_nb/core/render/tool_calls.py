"""The calls that an agent really made, so that each number in an answer can be traced to its query."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..analysis.evidence.tool_notes import verdict
from ..tools.approval import Question
from ..tools.csv_result import csv_table
from ..tools.protocol import ToolCall
from . import markup, values

_STATUSES = {
    "ran": ("ran, with effects", "busy"),
    "replayed": ("not run again", "plain"),
    "refused": ("not allowed", "warn"),
    "unknown": ("may have run", "warn"),
}
_WHOLE = "white-space:pre-wrap;overflow-wrap:anywhere;max-height:none;margin:0"
_MOST_ROWS = 20
_LEAST_CHARS = 500
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?|NULL|", re.IGNORECASE)
_QUERY = re.compile(r"\s*\(?(select|with|from)\s", re.IGNORECASE)
_SQL_PART = re.compile(
    r"""'[^']*'?|"[^"]*"?|--[^\n]*|(?P<bracket>[()])"""
    r"|\b(?P<clause>select|from|where|group by|having|qualify|order by|limit|union(?: all)?"
    r"|(?:(?:left|right|full|inner|cross) (?:outer )?)?join)\b"
    r"|\b(?P<word>with|as|on|using|and|or|not|in|is|case|when|then|else|end|over|distinct|between|desc|asc)\b"
    r"""|\w+|[^\w'"()-]+|-""",
    re.IGNORECASE,
)


def calls_html(calls: Sequence[ToolCall], room: int) -> str:
    shown = calls[: max(room // _LEAST_CHARS, 1)]
    each = max(room // max(len(shown), 1), _LEAST_CHARS)
    return "".join(_call(call, each) for call in shown) + markup.more(len(calls) - len(shown), "tool calls")


def _call(call: ToolCall, most: int) -> str:
    queries = {key: text for key in ("sql", "query") if _QUERY.match(text := str(call.arguments.get(key)))}
    others = {key: value for key, value in call.arguments.items() if key not in queries}
    result = result_html(call.result or "", most, least_columns=1 if queries else 2)
    verb = "Asked for" if call.status == "refused" else "Called"
    return markup.block(
        "call",
        markup.block(
            "label", markup.quiet(f"{verb} <code>{markup.line(call.name)}</code>", verdict(call)), flags(call)
        ),
        *(sql_html(markup.clipped(query, most)) for query in queries.values()),
        values.tidy(others, most) if others else "",
        result if call.error is None else error_html(call, call.error),
    )


def flags(call: ToolCall) -> str:
    """What became of a call, where it did not simply run and change nothing."""
    status = markup.mark(*_STATUSES[call.status]) if call.effects and call.status in _STATUSES else ""
    return status + (markup.mark("failed", "bad") if _failed(call) else "")


def error_html(call: ToolCall, text: str) -> str:
    return markup.callout("problem" if _failed(call) else "caution", "", text)


def question_html(question: Question) -> str:
    """A call that waits for approval. Nothing is clipped or folded, since the person answers for all of it."""
    rows = "".join(
        markup.block("label", markup.quiet(markup.escape(name))) + f'<pre style="{_WHOLE}">{markup.escape(value)}</pre>'
        for name, value in question.shown_arguments
    )
    head = f"<b>{markup.escape(question.title)}</b>{markup.GAP}{markup.mark('Waiting for you', 'warn', 'status')}"
    warning = question.warning and markup.callout("caution", "", question.warning)
    return markup.block("head", head) + markup.block("body", warning, rows or markup.quiet("It has no arguments."))


def _failed(call: ToolCall) -> bool:
    return bool(call.error) and call.status not in ("refused", "unknown")


def sql_html(query: str) -> str:
    """A query with its keywords in bold."""
    parts = ((markup.escape(part[0]), part["clause"] or part["word"]) for part in _SQL_PART.finditer(in_lines(query)))
    return markup.preformatted("".join(f"<b>{text}</b>" if is_keyword else text for text, is_keyword in parts))


def in_lines(query: str) -> str:
    """The query as it is or, if it is one long line, with a line for each outer clause."""
    if "\n" in (query := query.strip()) or len(query) <= 60:
        return query
    parts: list[str] = []
    depth = 0
    for part in _SQL_PART.finditer(query):
        depth += (part["bracket"] == "(") - (part["bracket"] == ")")
        if part["clause"] and parts and not depth:
            parts[-1] = parts[-1].rstrip() + "\n"
        parts.append(part[0])
    return "".join(parts)


def result_html(text: str, most: int, *, least_columns: int) -> str:
    table, note = csv_table(text)
    if not table or len(table[0]) < least_columns:
        return markup.block("label", markup.quiet("Result")) + markup.verbatim(text, most)
    header, *rows = table
    shown = rows[: max(min(_MOST_ROWS, most // (sum(map(len, rows[0])) + 20 * len(header))), 1)]
    numeric = [column for column in range(len(header)) if all(_NUMBER.fullmatch(row[column]) for row in shown)]
    cell_chars = max(most // (len(header) * len(shown)), 40)
    head, *cells = ([markup.line(cell, cell_chars) for cell in row] for row in (header, *shown))
    left_out = markup.more(len(rows) - len(shown), "rows, which the agent saw")
    return markup.grid(head, cells, numeric=numeric) + left_out + markup.block("more", markup.quiet(markup.line(note)))
