"""What the code of a run tells a reader: its figures, and the doubts that it raises."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from ...config.team import every_tool
from ...record import events as ev
from ...record.log import RunLog
from ...tools.protocol import ToolCall
from ...tools.python import NAME, Python
from ..doubt import Doubt
from ..excerpt import Excerpt, cut
from .code_run import CodeRun
from .printout import LEVEL, NUMBER, figures_in, p_values
from .request import asks_for_statistics

_LEVELS = r"0?\.(?:10?|05|0{1,3}1)(?!\d)|(?:10|5|1) ?%"
_CONVENTION = re.compile(
    rf"""\b9[059][ ]?%[ ](?:CI|confidence|credible|prediction)
    |(?:{_LEVELS})\)?[ ](?:significance|level|threshold)
    |(?:alpha|\N{{GREEK SMALL LETTER ALPHA}}|level|threshold)[ ]?(?:=|of|\()?[ ]?(?:{_LEVELS})
    |\bp\b[^\n]{{0,60}}?(?:[<>≤≥]|than|below|under|above)[ ]?(?:the[ ])?(?:{_LEVELS})""",
    re.IGNORECASE | re.VERBOSE,
)
_P_IS_BELOW = re.compile(rf"\bp(?:[- ]value)?\*? ?(?:<|is (?:less than|below)) ?((?>{NUMBER.pattern}))(?! ?[×%])", re.I)
_SIGNIFICANT = re.compile(r"\b(in|non-?)?significant", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:no|not|neither|nor|without|cannot)\b|n[’']t", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.;:,!?]\s|\n|\b(?:but|and|so)\b")
_ANOTHER_LEVEL = re.compile(r"(?<![\d.])(?:0?\.(?:10?|0+1)(?!\d)|(?:10|1|90|99) ?%)|bonferroni|correct|adjust", re.I)


def code_runs(log: RunLog) -> list[tuple[ToolCall, CodeRun]]:
    return [(event.call, run) for event in log.tool_runs if (run := event.call.attachment(CodeRun))]


def figures_of(log: RunLog) -> list[str]:
    """The figures that code drew, as PNG in base 64. After a CrossCheck, those of the step whose answer stands."""
    runs = ((event.place, event.call.attachment(CodeRun)) for event in log.tool_runs)
    drawn = [(place, figure) for place, run in runs if run for figure in run.figures]
    if drawn and (compared := log.last(ev.Compared)):
        standing = drawn[0 if compared.agreed else -1][0]
        drawn = [(place, figure) for place, figure in drawn if place == standing]
    return list(dict.fromkeys(figure for _, figure in drawn))


def as_result(run: CodeRun) -> Excerpt | None:
    """The numbers that the code computed, as one row, by which two analysts' work is compared."""
    cells = tuple(dict.fromkeys(f"{Decimal(figure):f}" for figure in figures_in(run.evidence) if _is_finite(figure)))
    if run.error or not (cells and run.reads):
        return None
    return Excerpt(cells, ("double",) * len(cells), (cells,), has_more=False)


def _is_finite(figure: str) -> bool:
    return len(figure.lower().partition("e")[2]) <= len("-308")


def conventions_in(answer: str, log: RunLog) -> list[range]:
    """Where an answer from code names a level, as in "95% CI" or "p < 0.05". Those are chosen, and not computed."""
    if not any(map(code_runs, log.conversation)):
        return []
    ends = (found.span() for found in _CONVENTION.finditer(answer))
    # Only the level itself: a p-value may stand between the "p" and the level that it is compared with.
    return [range(max(start, end - 4), end) if answer[start] in "pP" else range(start, end) for start, end in ends]


def code_doubts(log: RunLog, cited: Sequence[ToolCall]) -> Iterator[Doubt]:
    """`cited` are the calls that the answer's numbers were traced to."""
    ran = [(call, run) for call, run in code_runs(log) if not run.error]
    for call in [*(call for call, _ in ran[-1:]), *cited]:
        if run := call.attachment(CodeRun):
            yield from (Doubt(fault, call) for fault in run.faults)
            if log.has_tables and not run.reads:
                yield Doubt("The code read no table, so it worked only on numbers that the model typed in.", call)
    if ran:
        yield from _against_the_p_value(log, ran)
    tries = [event.call for event in log.tool_runs if _is_code(event.call, log)]
    if tries and tries[-1].error:
        yield _of_a_failure(tries[-1], has_earlier_results=bool(ran))
    if _lacks_statistics(log):
        advice = "No code was run." if _has_python(log) else "Add --python, or give the agent tools=[Python()]."
        yield Doubt(f"The question asks for a statistical test or a model, which takes Python. {advice}")


def _has_python(log: RunLog) -> bool:
    return log.team is not None and any(isinstance(given, Python) for given in every_tool(log.team))


def _is_code(call: ToolCall, log: RunLog) -> bool:
    """Whether it is a call of `Python()`, and not of a user's function of the same name."""
    was_refused = call.status == "refused" and not call.effects
    return call.name == NAME and (call.attachment(CodeRun) is not None or was_refused or _has_python(log))


def _of_a_failure(call: ToolCall, *, has_earlier_results: bool) -> Doubt:
    so = "so the answer rests on earlier code" if has_earlier_results else "so no code gave a result"
    if call.status == "refused":
        return Doubt(f"The last piece of code was not allowed to run, {so}.", call)
    cause = cut((call.error or "").partition("\n")[0], 200)
    return Doubt(f"The last piece of code failed, {so}. The error: {cause}", call)


def _lacks_statistics(log: RunLog) -> bool:
    if not (log.has_tables and asks_for_statistics(log.task)):
        return False
    for call in (event.call for turn in log.conversation for event in turn.tool_runs):
        is_the_users = not (call.attachments or call.error)  # and so may do anything
        fits_a_line = "regr_" in str(call.arguments).lower()
        if call.name == NAME or is_the_users or fits_a_line:
            return False
    return True


def _against_the_p_value(log: RunLog, ran: list[tuple[ToolCall, CodeRun]]) -> Iterator[Doubt]:
    """Where all the code gave one p-value, the answer must draw the conclusion that follows from it."""
    found = {value for _, run in ran for value in p_values(run.evidence)}
    if len(found) != 1 or any("P>|" in run.printed for _, run in ran):
        return
    p, answer, call = found.pop(), log.answer_text or "", ran[-1][0]
    if any(p >= float(bound[1].replace(",", "")) for bound in _P_IS_BELOW.finditer(answer)):
        yield Doubt(f"The answer puts the p-value lower than the {p:.3g} that the code gave.", call)
    verdicts = {
        not (word[1] or _DENIAL.search(clause[: word.start()]))
        for clause in _CLAUSE_END.split(answer)
        if (word := _SIGNIFICANT.search(clause))
    }
    if verdicts == {p >= LEVEL} and not _ANOTHER_LEVEL.search(f"{log.task} {answer}"):
        said = "significant" if p >= LEVEL else "not significant"
        yield Doubt(f"The answer calls the result {said}, and the code gave a p-value of {p:.3g}.", call)
