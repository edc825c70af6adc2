"""The widget in which a person checks a map's answers, one row at a time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...core.bulk.marks import DOUBTFUL, RANDOM
from ...core.checking import typed
from ...core.checking.cells import key_of
from ...core.checking.fields import Field
from ...core.checking.sitting import Sitting
from ...core.checking.table import Answer
from ...core.views import reviews
from ..host import kernel
from ..host.output import Bundle, Output
from .review_form import ReviewForm

_WITHOUT_WIDGETS = (
    "The buttons need a running notebook that draws ipywidgets. Without them, write r = review(frame), and then "
    'r.answer(value), r.skip() or r.back(). r.queue = "random" turns to the random sample.'
)


class Review:
    """It appears in the cell that makes it. Its methods do what its buttons do."""

    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self._form: ReviewForm | None = None
        self._shown_for = ""
        self._draft = self._answer_so_far()
        self._ipython_display_()

    @property
    def row(self) -> Any:
        """The index label of the row that is shown, or None if its queue is empty."""
        position = self._sitting.position
        return None if position is None else self._sitting.table.frame.index[position]

    @property
    def queue(self) -> str:
        """Which rows are offered: "doubtful" or "random"."""
        return self._sitting.queue

    @queue.setter
    def queue(self, queue: str) -> None:
        self._sitting.turn_to(queue)
        self._moved()

    def answer(self, value: Any) -> None:
        """Give the row's label or list of tags, or a dict of its fields, and go to the next row."""
        table = self._sitting.table
        is_a_line = isinstance(value, str) and (table.is_extraction or table.has_pairs)
        if isinstance(value, Mapping):
            self._draft |= typed.as_answer(value, table.fields)
        elif is_a_line or (table.is_extraction and len(table.asked) > 1):
            self._draft = typed.changed(self._draft, table.asked, str(value))  # as "total = 12" or "no" is typed
        else:
            self._draft |= typed.as_answer({table.asked[0].column: value}, table.fields)
        self._confirm()

    def skip(self) -> None:
        self._sitting.skip()
        self._moved()

    def back(self) -> None:
        self._sitting.back()
        self._moved()

    def __repr__(self) -> str:
        return reviews.summary(self._sitting)["text/plain"]

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> Bundle:
        return reviews.summary(self._sitting, _WITHOUT_WIDGETS)

    def _ipython_display_(self) -> None:
        """Show it, unless this cell has done so already."""
        request = kernel.sender().request
        if request and request == self._shown_for:
            return
        self._shown_for = request
        if not kernel.can_use_widgets():
            Output().show(self._repr_mimebundle_() if kernel.attended() else reviews.summary(self._sitting))
            return
        self._form = self._form or ReviewForm(self._sitting, self._on_line, self._on_label)
        self._form.draw(self._draft)
        self._form.pane.show(self._repr_mimebundle_())

    def _confirm(self) -> None:
        asked = self._sitting.table.asked
        if self._sitting.position is not None and all(self._draft[str(field.column)] is None for field in asked):
            raise ValueError("This row has no answer yet. Give one, or skip it.")
        answer = self._sitting.table.answer(self._sitting.position or 0)
        names = [str(field.column) for field in asked]
        self._sitting.answer({name: new for name, new in self._draft.items() if name in names or new != answer[name]})
        self._moved()

    def _moved(self) -> None:
        self._draft = self._answer_so_far()
        if self._form:
            self._form.draw(self._draft)
        if kernel.in_cell() and kernel.refuses_widgets():
            Output().show(self._repr_mimebundle_())

    def _answer_so_far(self) -> Answer:
        position = self._sitting.position
        return {} if position is None else self._sitting.table.answer(position)

    def _on_line(self, line: str) -> None:
        asked = self._sitting.table.asked
        if line == typed.SKIP:
            self.skip()
        elif line == typed.BACK:
            self.back()
        elif line == typed.OTHER_QUEUE:
            self.queue = RANDOM if self.queue == DOUBTFUL else DOUBTFUL
        elif line == typed.TAKE_OFFER and self._sitting.on_offer:
            self._sitting.take_offer()
            self._moved()
        elif not line or self._sitting.position is None:
            self._confirm()
        else:
            self._draft = typed.changed(self._draft, asked, line)
            self._edited(is_complete=len(asked) == 1 and not self._sitting.table.is_extraction)

    def _on_label(self, field: Field, label: Any) -> None:
        name = str(field.column)
        if field.are_tags:
            tags = field.labels(self._draft.get(name))
            others = [tag for tag in tags if key_of(tag) != key_of(label)]
            label = others if others != tags else [*tags, label]
        self._draft[name] = label
        self._edited(is_complete=len(self._sitting.table.asked) == 1 and not field.are_tags)

    def _edited(self, *, is_complete: bool) -> None:
        if is_complete:
            self._confirm()
        elif self._form:
            self._form.draw(self._draft)
