"""The parts of a review that are only read: the row, its answers with their passages, and its labelled neighbours."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..base.figures import counted
from ..bulk.marks import DOUBTFUL, PERSON, RANDOM
from ..checking.sitting import Sitting
from ..checking.table import Answer, ReviewTable, shown_text
from ..data.json_values import text_of
from ..render import markup

_ROW_CHARS = 6_000
_MOST_VALUES = 60

QUEUE_NAMES = {DOUBTFUL: "Doubtful rows", RANDOM: "Random sample"}


def progress_text(sitting: Sitting, queue: str) -> str:
    tally = sitting.tally(queue)
    done = f"{tally.checked:,} checked, {tally.changed:,} corrected" if tally.checked else "none checked"
    return f"{done}, {tally.left:,} left" if queue == DOUBTFUL else done


def title(table: ReviewTable) -> str:
    if table.has_pairs:
        return "Review of matches"
    return f"Review of {', '.join(str(field.column) for field in table.asked)}"


def summary(sitting: Sitting, how: str = "Run this cell in a notebook to review rows.") -> markup.Bundle:
    """What stands in the widget's place where there is no kernel."""
    lines = [f"{name}: {progress_text(sitting, queue)}." for queue, name in QUEUE_NAMES.items()]
    row = "" if sitting.position is None else row_html(sitting, sitting.table.answer(sitting.position))
    body = markup.block("body", row, markup.notices([" ".join(lines), how]))
    return markup.bundled(markup.heading(title(sitting.table)) + body, " ".join([f"{title(sitting.table)}.", *lines]))


def row_html(sitting: Sitting, draft: Answer) -> str:
    """The row under review with the answer so far, or what to do next if its queue is empty."""
    table, position = sitting.table, sitting.position
    if position is None:
        return markup.paragraph(_the_end(sitting))
    cells = {name: markup.clipped(shown_text(cell), _ROW_CHARS) for name, cell in table.cells(position).items()}
    texts = {name: f'<div class="asw-cell" dir="auto">{markup.escape(text)}</div>' for name, text in cells.items()}
    row = next(iter(texts.values())) if len(texts) == 1 else markup.fields(texts.items())
    if table.has_pairs:
        reason = markup.quiet(markup.line(table.value(position, "reason")))
        row = markup.grid(["Left", "Right"], [[text.replace("\n", "<br>") for text in texts.values()]]) + reason
    error = table.mark(position, "error")
    top = markup.block("facts", _facts(table, position))
    top += markup.callout("problem", "Failed.", error) if error else ""
    if table.is_extraction:
        whole = markup.fold(markup.quiet("The whole text"), row, opened=bool(table.mark(position, "unverified")))
        return top + _beside_passages(table, position, draft) + whole
    return top + row + markup.fields((name, _value_html(value)) for name, value in draft.items())


def neighbours_html(table: ReviewTable, positions: Sequence[int]) -> str:
    def labels(position: int) -> str:
        return ", ".join(words_for(table.value(position, field.column)) for field in table.asked)

    rows = [[f"<b>{markup.line(labels(at), 80)}</b>", f"<bdi>{markup.line(table.text(at))}</bdi>"] for at in positions]
    return markup.quiet("The nearest labelled rows") + markup.grid([], rows) if rows else ""


def words_for(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return ", ".join(map(words_for, value)) or "none"
    return "" if value is None else text_of(value)


def _facts(table: ReviewTable, position: int) -> str:
    who, confidence = table.mark(position, "answered_by"), table.mark(position, "confidence")
    facts = [f"Row {markup.line(table.frame.index[position], 60)}"]
    if who == PERSON:
        return markup.quiet(*facts, "checked by you")
    facts.append(f"answered by {markup.line(who, 60)}" if who and who != "model" else "")
    facts.append(f"confidence {confidence:.0%}" if isinstance(confidence, int | float) else "")
    return markup.quiet(*facts)


def _value_html(value: Any) -> str:
    words = words_for(value)
    return f"<b><bdi>{markup.line(words, markup.PARAGRAPH_CHARS)}</bdi></b>" if words else markup.quiet("empty")


def _beside_passages(table: ReviewTable, position: int, draft: Answer) -> str:
    evidence, unverified = table.mark(position, "evidence") or {}, table.mark(position, "unverified") or []
    as_extracted = dict(leaf for name, value in table.answer(position).items() for leaf in _leaves(name, value))
    leaves = [leaf for name, value in draft.items() for leaf in _leaves(name, value)]
    rows = []
    for path, value in sorted(leaves, key=lambda leaf: leaf[0] not in unverified)[:_MOST_VALUES]:
        if as_extracted.get(path) != value:
            where = markup.mark("your correction", "good")
        elif path in unverified:
            where = markup.mark("not verified", "warn")
        else:
            where = _passage(evidence[path]) if path in evidence else ""
        rows.append([markup.quiet(markup.line(path, 80)), _value_html(value), where])
    return markup.grid(["Field", "Value", "Passage"], rows) + markup.more(len(leaves) - len(rows), "values")


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from _leaves(f"{path}.{key}", part)
    elif isinstance(value, list) and value:
        for number, part in enumerate(value):
            yield from _leaves(f"{path}[{number}]", part)
    else:
        yield path, value


def _passage(found: Mapping[str, Any]) -> str:
    passage, text = str(found.get("passage") or ""), str(found.get("text") or "")
    before, value, after = map(markup.escape, passage.partition(text) if text else (passage, "", ""))
    marked = f"<bdi>{before}{value and f'<mark>{value}</mark>'}{after}</bdi>"
    return f"{marked} {markup.quiet(markup.line(found.get('page') or ''))}"


def _the_end(sitting: Sitting) -> str:
    tally = sitting.tally(sitting.queue)
    if sitting.queue == RANDOM:
        return f"No row is left to draw. You checked {counted(tally.checked, 'row')} at random."
    if sitting.table.marks("confidence").isna().all() and not sitting.table.is_extraction:
        return "These answers have no confidence, so none stands out as doubtful. Go on with the random sample."
    return "No doubtful row is left. The random sample shows how often the others are wrong, which shares() needs."
