"""The widgets of a review. Every button stands for a line that could be typed, or for a label."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as w

from ...core.base.figures import counted
from ...core.bulk.marks import DOUBTFUL, RANDOM
from ...core.checking import typed
from ...core.checking.cells import key_of
from ...core.checking.fields import Field
from ...core.checking.neighbours import Neighbours
from ...core.checking.sitting import Sitting
from ...core.checking.table import Answer
from ...core.render import markup
from ...core.views import reviews
from .command_line import CommandLine
from .controls import Clicks, reveal, row
from .pane import Pane, styled

_PURPOSES = {
    DOUBTFUL: "The least sure come first.",
    RANDOM: "Rows drawn by chance. They tell shares() how often the model is wrong.",
}


class ReviewForm:
    def __init__(
        self, sitting: Sitting, on_line: Callable[[str], object], on_label: Callable[[Field, Any], object]
    ) -> None:
        self._sitting, self._on_line, self._on_label = sitting, on_line, on_label
        self._neighbours, self._clicks = Neighbours(sitting.table), Clicks()
        self._fields = [field for field in sitting.table.asked if field.choices]
        self._buttons: dict[tuple[Any, str], Any] = {}
        self._likely: list[str] = []
        self._restored = sitting.restored

        self._tabs = {
            queue: self._clicks.button(name, partial(self._turn_to, queue), "aswx-tab")
            for queue, name in reviews.QUEUE_NAMES.items()
        }
        self._progress, self._row, self._near, self._hint = w.HTML(), w.HTML(), w.HTML(), w.HTML()
        self._message = styled(w.HTML(), "aswx-message")
        self._offer = self._button("Use those answers", typed.TAKE_OFFER)
        self._labels = {field.column: styled(w.HBox(), "aswx-row", "aswx-labels") for field in self._fields}
        self._line = CommandLine("Your answer", self._typing, lambda line: self._attempt(partial(on_line, line)))
        self._confirm = self._button("Confirm", "", "aswx-primary", group="answer")
        self._skip, self._back = self._button("Skip", typed.SKIP, group="answer"), self._button("Back", typed.BACK)

        title = w.HTML(f"<b>{markup.line(reviews.title(sitting.table), 80)}</b>")
        head = styled(w.HBox([styled(title, "aswx-title"), *self._tabs.values()]), "aswx-row", "aswx-header")
        controls = [row(self._line.widget, self._confirm, self._skip, self._back), styled(self._hint, "aswx-note")]
        # What is clicked stands above what changes in length, except for the row itself.
        parts = [head, styled(self._progress, "aswx-note"), self._row, *self._labels.values(), *controls]
        self.pane = Pane(styled(w.VBox([*parts, self._message, self._offer, self._near]), "aswx-review"))

    def draw(self, draft: Answer) -> None:
        sitting, table = self._sitting, self._sitting.table
        near = [] if sitting.position is None else self._neighbours.of(sitting.position)
        for queue, tab in self._tabs.items():
            _set_class(tab, "aswx-chosen", on=queue == sitting.queue)
        progress = reviews.progress_text(sitting, sitting.queue).capitalize()
        self._progress.value = f"{progress}. {_PURPOSES[sitting.queue]}"
        self._row.value = markup.frame(reviews.row_html(sitting, draft), kind="reviewed", bordered=False)
        nearest = reviews.neighbours_html(table, near)
        self._near.value = nearest and markup.frame(nearest, markup.notices([self._neighbours.note]), bordered=False)
        reveal(self._near, shown=bool(nearest))
        answers = [draft, *map(table.answer, near)]
        self._likely = [key for answer in answers for field in self._fields for key in _keys(field, answer)]
        for field in self._fields:
            chosen = _keys(field, draft)
            for label in field.choices:
                _set_class(self._label_button(field, label), "aswx-chosen", on=key_of(label) in chosen)
        self._confirm.disabled = self._skip.disabled = sitting.position is None
        self._back.disabled = not sitting.can_go_back
        self._typing("")
        self._tell_news()

    def _tell_news(self) -> None:
        on_offer = self._sitting.on_offer
        reveal(self._offer, shown=bool(on_offer))
        if fault := self._sitting.disk_fault:
            self._say(f"{fault} They are in the frame only, so save that before you restart.", "bad")
        elif on_offer:
            self._say(f"You checked {on_offer:,} of these rows before, perhaps for this same question.")
        elif self._restored:
            self._say(f"{counted(self._restored, 'earlier answer')} of yours went back into the frame.", "good")
        else:
            self._say("")
        self._restored = 0

    def _say(self, text: str, tone: str = "plain") -> None:
        words = markup.line(text, markup.NOTICE_CHARS)
        self._message.value = text and f'<p class="aswx-{tone} tex2jax_ignore mathjax_ignore" role="status">{words}</p>'
        reveal(self._message, shown=bool(text))

    def _typing(self, text: str) -> None:
        """Narrow the buttons to the labels that the text could mean."""
        numbered = typed.is_numbered(self._fields)
        for field in self._fields:
            last = text.rpartition(",")[2].strip() if field.are_tags else text
            labels = (last and typed.matching(field, last, numbered=numbered)) or self._in_order(field)
            shown = [] if self._sitting.position is None else labels
            self._labels[field.column].children = [self._label_button(field, label) for label in shown]
        self._hint.value = markup.DOT.join(self._keys_in_words(numbered=numbered))

    def _keys_in_words(self, *, numbered: bool) -> list[str]:
        asked = self._sitting.table.asked
        if len(asked) > 1 or self._sitting.table.is_extraction:
            change = f"<kbd>{markup.line(asked[0].column, 30)} = …</kbd> corrects a field"
        elif self._sitting.table.has_pairs:
            change = "<kbd>y</kbd> or <kbd>n</kbd>"
        elif asked[0].choices:
            how = "number or first letters" if numbered else "first letters"
            change = f"each tag’s {how}, with commas" if asked[0].are_tags else f"a label’s {how}"
            change += " · <kbd>+name</kbd> adds one"
        else:
            change = "the right answer"
        others = {typed.SKIP: "skips", typed.BACK: "goes back", typed.OTHER_QUEUE: "switches lists"}
        keys = [f"<kbd>{markup.escape(key)}</kbd>&nbsp;{meaning}" for key, meaning in others.items()]
        return ["<kbd>Enter</kbd> confirms. Or first type: " + change, *keys]

    def _in_order(self, field: Field) -> list[Any]:
        """Few labels keep their places. Of many, the row's own and its neighbours' come first."""
        if len(field.choices) <= typed.MOST_NUMBERED:
            return field.choices
        ranks = {key: rank for rank, key in enumerate(dict.fromkeys(self._likely))}
        return sorted(field.choices, key=lambda label: ranks.get(key_of(label), len(ranks)))

    def _label_button(self, field: Field, label: Any) -> Any:
        if (field.column, key_of(label)) not in self._buttons:
            words = reviews.words_for(label)
            words = f"{field.column}: {words}" if len(self._fields) > 1 else words
            is_final = len(self._sitting.table.asked) == 1 and not field.are_tags
            action = partial(self._attempt, partial(self._on_label, field, label))
            button = self._clicks.button(markup.writable(words), action, group="answer" if is_final else "")
            if typed.is_numbered(self._fields):  # the stylesheet shows the number, so the name stays the label's own
                styled(button, f"aswx-key-{field.choices.index(label) + 1}")
            self._buttons[field.column, key_of(label)] = button
        return self._buttons[field.column, key_of(label)]

    def _button(self, label: str, line: str, *classes: str, group: str = "") -> Any:
        return self._clicks.button(label, partial(self._attempt, partial(self._on_line, line)), *classes, group=group)

    def _turn_to(self, queue: str) -> None:
        if queue != self._sitting.queue:
            self._attempt(partial(self._on_line, typed.OTHER_QUEUE))

    def _attempt(self, action: Callable[[], object]) -> None:
        """Nobody would see an error in a widget's callback, so it is shown in the widget."""
        try:
            action()
        except ValueError as error:
            self._say(str(error), "bad")


def _keys(field: Field, answer: Answer) -> list[str]:
    return [key_of(label) for label in field.labels(answer.get(str(field.column)))]


def _set_class(widget: Any, name: str, *, on: bool) -> None:
    (widget.add_class if on else widget.remove_class)(name)
