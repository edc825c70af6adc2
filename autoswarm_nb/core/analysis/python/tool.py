"""The agents' tool for code: it is replayed, or approved if need be and run, and the agent hears what is wrong."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ...base import loop
from ...base.figures import first_few
from ...base.prompts import prompt_text
from ...engine.branches import check_still_needed
from ...models.protocol import ASKED_FOR, TO_MEND
from ...models.wrappers.cache import Store
from ...tools import approval
from ...tools.declared import tool, written_as_code
from ...tools.function import FunctionTool
from ...tools.protocol import Decision, ToolError, ToolOutput
from ...tools.python import NAME, Python
from ..excerpt import cut
from ..sql.tool import TableAccess
from . import process
from .code_run import CodeRun
from .frames import frames_of, lines_that_drop_gaps, table_names
from .printout import LEVEL, has_a_nan, p_values
from .process import Outcome
from .record import CodeRecord
from .request import asks_for_statistics
from .source import imports_for, tables_read, variable_for, without_reloading

if TYPE_CHECKING:
    import pandas as pd

_ROOM_FOR_NOTES = 900
_MOST_WARNINGS = 2
_MOST_NAMES = 30
_NOT_INSTALLED = re.compile(r"ModuleNotFoundError: No module named '(scipy|statsmodels|sklearn|matplotlib)'")
_MISSED_A_COLUMN = ("KeyError", "PatsyError", "FactorEvaluationError")
_MISSED_THE_TABLES = ("FileNotFoundError", "PermissionError", "NameError")


class PythonTool(FunctionTool):
    """One agent's `Python()` in one run."""

    def __init__(self, given: Python, agent: str, access: TableAccess, store: Store | None) -> None:
        self._agent, self._access, self._store = agent, access, store
        function = tool(self._run, name=NAME, description=self._description())
        super().__init__(written_as_code(function, "python"), built_in=True)
        self.approve = given.approve or False
        self.identity: Hashable = given

    def _description(self) -> str:
        if not self._access.profile.queries_as_code:
            return prompt_text("analysis/python").format(frames=self._frames_in_words())
        description = prompt_text("analysis/small_python").format(frames=self._frames_in_words())
        return f"{description}\n{ASKED_FOR}" if asks_for_statistics(self._access.question) else description

    def _frames_in_words(self) -> str:
        names = list(map(variable_for, table_names(self._access)))
        if len(names) > _MOST_NAMES:
            return "Each table is already loaded, as a pandas DataFrame of its own name."
        return f"These pandas DataFrames are already loaded: {', '.join(names)}." if names else "There are no tables."

    async def _run(self, code: str) -> ToolOutput:
        is_small = self._access.profile.queries_as_code
        if is_small:
            code = without_reloading(code, table_names(self._access))
        reads = tables_read(code, table_names(self._access))
        frames = await frames_of(self._access, reads)
        output = await self._attempt(code, reads, frames)
        # A small model forgets missing values, and seldom mends that when it is told.
        is_to_repair = is_small and not output.failed and has_a_nan(output.text)
        if is_to_repair and (dropping := lines_that_drop_gaps(code, frames)):
            output = await self._attempt(f"{dropping}\n{code}", reads, frames)
            return replace(output, text=f"{output.text}\n[Rows with missing values were left out.]")
        return output

    async def _attempt(self, code: str, reads: list[str], frames: Mapping[str, pd.DataFrame]) -> ToolOutput:
        record = await loop.in_thread(partial(CodeRecord, self._store, code, frames)) if self._store else None
        if record and (outcome := record.read()):
            return replace(self._output(code, reads, frames, outcome), status="replayed")
        why_unconfined = await process.why_unconfined()
        decision = await self._decision(code, why_unconfined)
        if decision and not decision.allowed:
            reason = f" Their reason: {decision.reason}" if decision.reason else ""
            refusal = f"The user did not allow this code to run.{reason}"
            return ToolOutput(refusal, failed=True, status="refused", decision=decision)
        outcome = await self._outcome(code, frames, confined=not why_unconfined)
        if record and not (outcome.was_stopped or outcome.error.startswith("ModuleNotFoundError")):
            record.write(outcome)
        return replace(self._output(code, reads, frames, outcome), decision=decision)

    async def _decision(self, code: str, why_unconfined: str) -> Decision | None:
        """What was decided about the code, or None if it needs no approval."""
        if not (self.approve or why_unconfined):
            return None
        caution = why_unconfined and (
            f"This system cannot confine the code ({why_unconfined}), so it could reach your files and the network."
        )
        question = approval.Question(self._agent, NAME, {"code": code}, caution=caution)
        if decision := await approval.decide(self, question, check_still_needed):
            return decision
        raise ToolError.for_every_run(
            f"{self._agent} wants to run Python, which needs approval, and there is nobody to ask, so it did not run. "
            f"{caution}{' ' if caution else ''}Run this in a notebook or a terminal, or let a function decide, as in "
            "Python(approve=lambda call: True)."
        )

    async def _outcome(self, code: str, frames: Mapping[str, pd.DataFrame], *, confined: bool) -> Outcome:
        outcome = await process.run(imports_for(code, frames), code, frames, confined=confined)
        if _NOT_INSTALLED.match(outcome.error):
            outcome.error += ". The user can add it with: pip install scipy statsmodels scikit-learn matplotlib"
        return outcome

    def _output(self, code: str, reads: list[str], frames: Mapping[str, pd.DataFrame], outcome: Outcome) -> ToolOutput:
        room = self._access.profile.tool_result_chars - _ROOM_FOR_NOTES
        printed, error = _whole_lines(outcome.printed, room), cut(outcome.error, 400)
        faults = dict(_faults(outcome, is_cut=printed != outcome.printed))
        run = CodeRun(code, printed, error, tuple(outcome.figures), tuple(reads), tuple(faults))
        if error:
            before = f"\n\nBefore that, it printed:\n{printed}" if printed else ""
            return ToolOutput(error + self._hint(error, frames) + before, (run,), failed=True)
        notes = [f"[{TO_MEND} {fault} {advice}]" if advice else f"[{fault}]" for fault, advice in faults.items()]
        return ToolOutput("\n".join(filter(None, [*notes, printed, *self._remarks(run)])), (run,))

    def _hint(self, error: str, frames: Mapping[str, pd.DataFrame]) -> str:
        if error.startswith(_MISSED_A_COLUMN):
            columns = {name: first_few(frame.columns, _MOST_NAMES) for name, frame in frames.items()}
            return "".join(f" The columns of {name} are: {listed}." for name, listed in columns.items())
        return f" {self._frames_in_words()}" if error.startswith(_MISSED_THE_TABLES) else ""

    def _remarks(self, run: CodeRun) -> Iterator[str]:
        if run.figures:
            yield "[The reader sees what was drawn, under your answer.]"
        # A small model misjudges a number such as 3e-05.
        if self._access.profile.queries_as_code and len(found := p_values(run.printed)) == 1:
            verdict = "below {}: significant" if found[0] < LEVEL else "not below {}: not significant"
            yield f"[The p-value is {found[0]:.3g}, which is {verdict.format(LEVEL)}.]"


def _faults(outcome: Outcome, *, is_cut: bool) -> Iterator[tuple[str, str]]:
    """Each reason not to trust the output, with how to mend it if other code could."""
    if not (outcome.printed or outcome.figures or outcome.error):
        yield "The code printed nothing.", "Print the result."
    if has_a_nan(outcome.printed):
        yield "A result of the code is not a number (nan).", "Drop missing values with dropna(), and check each filter."
    if is_cut:
        yield "The code printed more than was read.", "Print less."
    for warning in list(dict.fromkeys(outcome.warnings))[:_MOST_WARNINGS]:
        yield f"The code gave a warning: {cut(' '.join(warning.split()), 200)}", ""


def _whole_lines(text: str, most_chars: int) -> str:
    """As much of the text as fits. It ends between lines or words, since half a number would pass for a whole one."""
    if len(text) <= most_chars:
        return text
    return text[:most_chars].rpartition("\n")[0] or text[:most_chars].rpartition(" ")[0]
