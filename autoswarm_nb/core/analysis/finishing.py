"""What code does for a small model's answer: it copies out the result, and takes away a currency that was made up."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..tools.protocol import ToolCall
from .currencies import without_guessed_signs
from .evidence.numerals import claims_in
from .excerpt import NUMBER_TYPES, Excerpt, rounded
from .python.code_run import CodeRun
from .python.printout import has_a_nan
from .sql.rows import QueryRows

NO_ANSWER = "There is no answer, because no query could be run."
_ABOUT_THE_TASK = re.compile(r"^The task is (?:now )?answered by .*?\.(?=\s|$)")
_MARKUP = re.compile(r"[\\`*_\[\]<>|$&~]")


def finished(text: str, calls: Sequence[ToolCall], given: str) -> str:
    """`given` is all that the model was told besides its results."""
    if code_runs := [run for call in calls if (run := call.attachment(CodeRun))]:
        return _with_printout(text, code_runs)
    results = [rows for call in calls if (rows := call.attachment(QueryRows))]
    if not results:
        return NO_ANSWER if all(call.name == "sql" for call in calls) else text
    text = without_guessed_signs(text, given + "".join(call.result or "" for call in calls))
    seen = next((rows for rows in reversed(results) if rows.is_as_queried), results[-1]).seen
    if not seen.rows or (len(seen.rows) == 1 and _states(text, seen)):
        return text
    # The model's own table would be a second copy, and perhaps a wrong one.
    prose = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("|")).strip()
    prose = _ABOUT_THE_TASK.sub("Here is the result.", prose)
    return f"{prose}\n\n{_as_markdown(seen)}".lstrip()


def _with_printout(text: str, runs: Sequence[CodeRun]) -> str:
    """The text, followed by what the code printed unless it gives figures itself."""
    if (last := next((run for run in reversed(runs) if not run.error), None)) is None:
        return "There is no answer, because the code failed."
    if has_a_nan(last.printed) or not last.printed:
        return "There is no answer, because the code gave no number."
    if claims_in(text):
        return text
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", last.printed))])
    return f"{text}\n\n{fence}\n{last.printed}\n{fence}"


def _states(text: str, seen: Excerpt) -> bool:
    """Whether the text gives every cell of the result's one row."""
    spans = [span for numeral in claims_in(text) for span in numeral.spans]

    def is_there(cell: str, kind: str) -> bool:
        if kind in NUMBER_TYPES:
            return any(low <= abs(float(cell)) <= high for low, high in spans)
        return cell.casefold() in text.casefold()

    return all(is_there(cell, kind) for cell, kind in zip(seen.rows[0], seen.types, strict=True) if cell)


def _as_markdown(seen: Excerpt) -> str:
    def spelt(column: int, cell: str | None) -> str:
        if cell is None:
            return "(none)"
        if not seen.holds_amounts(column):
            return _escaped(cell.removesuffix(" 00:00:00"))
        if cell.lstrip("-").isdecimal():
            return f"{int(cell):,}" if len(cell) > 4 else cell
        return rounded(cell)

    rule = ["--:" if kind in NUMBER_TYPES else "---" for kind in seen.types]
    body = ([spelt(*placed) for placed in enumerate(row)] for row in seen.rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (list(map(_escaped, seen.columns)), rule, *body))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
