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
_NO = re.compile(r"no?(\s*[,.:;!-]\s*|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """A call that has not run yet. An `approve` function gets it as `call`."""

    agent: str
    name: str
    arguments: Mapping[str, Any]
    cut_short: bool = False
    """This very call was begun before and never seen to end, so it may already have happened."""

    @property
    def title(self) -> str:
        return visible(f"{self.agent} wants to call {self.name}{' again' * self.cut_short}").replace("\n", " ")

    @property
    def warning(self) -> str:
        return "This call was cut short before, and may or may not have taken effect. Check first." * self.cut_short

    @property
    def shown_arguments(self) -> list[tuple[str, str]]:
        """Whole, with text in quotes so that "7" and 7 differ."""
        return [
            (visible(name).replace("\n", "\\n"), visible(f'"{value}"' if isinstance(value, str) else _json(value)))
            for name, value in self.arguments.items()
        ]

    @property
    def prompt(self) -> str:
        always = "" if self.cut_short else "a = yes for the rest of this run, "
        return f"Run {self.name}{' again' * self.cut_short}? (y = yes, {always}n or a reason = no) "

    def as_text(self) -> str:
        """The bar keeps a line of a value from passing for another argument."""
        rows = [f"  {name}: " + value.replace("\n", "\n    | ") for name, value in self.shown_arguments]
        return "\n".join(filter(None, [f"{self.title}:" if rows else f"{self.title}.", *rows, self.warning]))

    def decision_in(self, typed: str) -> Decision:
        """Anything but a plain yes is a no, so "yes, but to Ann" goes back to the model as a reason."""
        word = (typed := typed.strip()).lower().rstrip(".!")
        if word in ("y", "yes", "a", "always"):
            return Decision(True, always=word.startswith("a") and not self.cut_short)
        return Decision(False, reason=typed[no.end() :] if (no := _NO.match(typed)) else typed)


Approver = Callable[[Question], Awaitable[Decision | None]]
"""It gives None when there is nobody to ask."""


class _Desk:
    """What one run, map or batch shares, with any runs inside its tools."""

    def __init__(self, approver: Approver) -> None:
        self.approver = approver
        self.turn = asyncio.Lock()
        self.always_allowed: set[Hashable] = set()


_desk: ContextVar[_Desk | None] = ContextVar("autoswarm_desk", default=None)


@contextmanager
def asking(approver: Approver, *, background: bool = False) -> Iterator[None]:
    """For the work that is submitted inside."""
    token = _desk.set((None if background else _desk.get()) or _Desk(approver))
    try:
        yield
    finally:
        _desk.reset(token)


async def decide(tool: Tool, question: Question, check_still_needed: Callable[[], None]) -> Decision | None:
    """None when there is nobody to ask. Only a person can have a call repeated that was cut short."""
    if (desk := _desk.get()) is None:
        return None
    with clock.current().paused():
        async with desk.turn:
            check_still_needed()
            if not question.cut_short and callable(tool.approve):
                return await _by_function(tool.approve, question)
            if not question.cut_short and tool.source in desk.always_allowed:
                return Decision(True, always=True)
            decision = await desk.approver(question)
            if decision and decision.always:
                desk.always_allowed.add(tool.source)
            return decision


async def _by_function(approve: Callable[[Any], Any], question: Question) -> Decision:
    """Where the caller waits, so that the function can ask a person in its own way."""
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
    """With every character spelt out that could hide, move or reorder the others."""
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char) in _UNSEEN else char for char in text
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
