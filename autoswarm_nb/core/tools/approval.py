"""Asking whether a call may run: one question at a time, with the clock stopped."""

from __future__ import annotations

import asyncio
import inspect
import json
import re
import unicodedata
from collections.abc import Awaitable, Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..base import caller, clock, loop
from .protocol import Decision, Tool, ToolError

_UNSEEN = ("Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp")
_CUT_SHORT = "This call was cut short before, and may or may not have taken effect. Check first."
_NO = re.compile(r"no?(\s*[,.:;!-]\s*|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """A call that has not run yet. An `approve` function gets it as `call`."""

    agent: str
    name: str
    arguments: Mapping[str, Any]
    cut_short: bool = False
    """Whether this call was begun before and never seen to end, so that it may already have happened."""
    caution: str = ""
    """What else the person should know before deciding."""

    @property
    def title(self) -> str:
        again = " again" if self.cut_short else ""
        return visible(f"{self.agent} wants to call {self.name}{again}").replace("\n", " ")

    @property
    def warning(self) -> str:
        return _CUT_SHORT if self.cut_short else self.caution

    @property
    def shown_arguments(self) -> list[tuple[str, str]]:
        """Each argument's name and whole value, with text in quotes so that "7" and 7 differ."""
        return [
            (visible(name).replace("\n", "\\n"), visible(f'"{value}"' if isinstance(value, str) else _json(value)))
            for name, value in self.arguments.items()
        ]

    @property
    def prompt(self) -> str:
        always = "" if self.cut_short else "a = yes for the rest of this run, "
        return f"Run {self.name}{' again' if self.cut_short else ''}? (y = yes, {always}n or a reason = no) "

    def as_text(self) -> str:
        """The question for a terminal. A bar marks a value's later lines, so none passes for another argument."""
        rows = [f"  {name}: " + value.replace("\n", "\n    | ") for name, value in self.shown_arguments]
        return "\n".join(filter(None, [f"{self.title}:" if rows else f"{self.title}.", *rows, self.warning]))

    def decision_in(self, typed: str) -> Decision:
        """The decision that was typed. Only a plain yes is a yes: "yes, but to Ann" goes to the model as a reason."""
        word = (typed := typed.strip()).lower().rstrip(".!")
        if word in ("y", "yes", "a", "always"):
            return Decision(True, always=word.startswith("a") and not self.cut_short)
        return Decision(False, reason=typed[no.end() :] if (no := _NO.match(typed)) else typed)


Approver = Callable[[Question], Awaitable[Decision | None]]
"""Asks a person about a call. It gives None when there is nobody to ask."""


class _Approvals:
    """The approver, and its standing answers, that one run, map or batch shares with any runs inside its tools."""

    def __init__(self, approver: Approver) -> None:
        self.approver = approver
        self.turn = asyncio.Lock()
        self.always_allowed: set[Hashable] = set()


_approvals: ContextVar[_Approvals | None] = ContextVar("autoswarm_approvals", default=None)


@contextmanager
def asking(approver: Approver, *, background: bool = False) -> Iterator[None]:
    """Have `approver` answer for the work that is submitted inside the block."""
    token = _approvals.set((None if background else _approvals.get()) or _Approvals(approver))
    try:
        yield
    finally:
        _approvals.reset(token)


async def decide(tool: Tool, question: Question, check_still_needed: Callable[[], None]) -> Decision | None:
    """The decision on a call, or None if there is nobody to ask. Only a person can repeat a call that was cut short."""
    if (approvals := _approvals.get()) is None:
        return None
    with clock.current().paused():
        async with approvals.turn:
            check_still_needed()
            if not question.cut_short and callable(tool.approve):
                return await _by_function(tool.approve, question)
            if not question.cut_short and tool.identity in approvals.always_allowed:
                return Decision(True, always=True)
            decision = await approvals.approver(question)
            if decision and decision.always:
                approvals.always_allowed.add(tool.identity)
            return decision


async def _by_function(approve: Callable[[Any], Any], question: Question) -> Decision:
    """The decision of an `approve` function. It runs where the caller waits, so that it can ask a person itself."""
    waiting, ask = caller.current.get().outermost, partial(approve, question)
    try:
        verdict = await (loop.in_thread(ask) if waiting.background else waiting.on_its_thread(ask))
        if inspect.isawaitable(begun := verdict):
            verdict = await waiting.on_its_loop(lambda: begun)
    except Exception as error:
        raise ToolError(f"{question.name} did not run, because its approve function raised {error!r}.") from error
    if type(verdict).__name__ not in ("bool", "bool_"):  # NumPy's too. "no" would count as true.
        raise ToolError(
            f"{question.name} did not run, because its approve function gave {verdict!r}, not True or False."
        )
    return Decision(bool(verdict), by="function")


def visible(text: str) -> str:
    """The text with an escape for every character that could hide, move or reorder the others."""
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char) in _UNSEEN else char for char in text
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
