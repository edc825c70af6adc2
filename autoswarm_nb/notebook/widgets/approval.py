"""Asking the person in a notebook. Clicks do not reach a busy cell, so that asks through `input`."""

from __future__ import annotations

import asyncio
import concurrent.futures
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from ...core.base import caller
from ...core.record.log import RunLog
from ...core.render import markup
from ...core.render.tool_calls import question_html
from ...core.tools.approval import Question
from ...core.tools.protocol import Decision
from ...core.tools.terminal import typed_decision
from ..host import kernel
from ..host.output import Output
from ..host.stdin import own_box_only

if TYPE_CHECKING:
    from .animation import Animation
    from .controls import Clicks

views_with_buttons: dict[RunLog, Animation] = {}
"""The live view of each background run that somebody is looking at."""


async def ask(question: Question, log: RunLog | None) -> Decision | None:
    waiting = caller.current.get().outermost
    if not waiting.background or kernel.refuses_widgets():
        return await waiting.on_its_thread(partial(_in_the_cell, question))
    if log is None or (view := views_with_buttons.get(log)) is None:
        return None
    clicked: concurrent.futures.Future[Decision | None] = concurrent.futures.Future()

    def in_a_cell_that_waits() -> Decision | None:
        return clicked.result() if clicked.done() else _in_the_cell(question)

    with view.above(_buttons(question, clicked, view.clicks)):
        answers = [asyncio.create_task(waiting.on_its_thread(in_a_cell_that_waits)), asyncio.wrap_future(clicked)]
        try:
            done, _ = await asyncio.wait(answers, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for answer in answers:
                answer.cancel()
    return done.pop().result()


def _in_the_cell(question: Question) -> Decision | None:
    if not (kernel.in_cell() and kernel.attended()):
        return None
    output = Output()
    output.hold(markup.bundled(question_html(question), question.as_text()))
    try:
        with own_box_only():
            return typed_decision(question, question.prompt)
    finally:
        output.show({})  # the run's own view keeps the call and the decision


def _buttons(question: Question, clicked: concurrent.futures.Future[Decision | None], clicks: Clicks) -> Any:
    import ipywidgets as w

    from .pane import styled

    reason = styled(w.Text(placeholder="If no: why? The agent reads this."), "aswx-field")

    def button(label: str, *, allowed: bool, always: bool = False) -> Any:
        def answer() -> None:
            with suppress(concurrent.futures.InvalidStateError):  # a second click, or one after the end
                clicked.set_result(Decision(allowed, always=always, reason="" if allowed else reason.value.strip()))

        return clicks.button(label, answer, group="answer")  # or a double click would answer the next question too

    yes = styled(button("Run it again" if question.cut_short else "Yes", allowed=True), "aswx-primary")
    always = [] if question.cut_short else [button("Yes, for the rest of this run", allowed=True, always=True)]
    choices = styled(w.HBox([yes, *always, button("No", allowed=False), reason]), "aswx-choices")
    return styled(w.VBox([w.HTML(markup.frame(question_html(question), bordered=False)), choices]), "aswx-question")
