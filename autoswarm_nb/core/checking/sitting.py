"""A review in progress: which row comes next, and what becomes of an answer.

The random sample is the start of one fixed shuffle of all rows that came without a label, doubtful ones included.
The shuffle is the order of the rows' keys, so every later sitting goes on with the same sample.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..bulk.marks import DOUBTFUL, GIVEN, PERSON, RANDOM, REVIEWED_AS, SURE, guess_column
from .cells import key_of, marked, value_of
from .journal import Entry, Journal
from .table import Answer, ReviewTable

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True, slots=True)
class Tally:
    checked: int
    changed: int
    left: int


class Sitting:
    def __init__(self, table: ReviewTable) -> None:
        import numpy as np

        self.table = table
        self.journal = Journal([str(field.column) for field in table.asked])
        self.disk_fault = ""
        """Why the last answer is in the frame only."""
        self._key_columns, self._keys, entries = self._earlier_entries()
        could_be_drawn = np.flatnonzero(~table.answered_by(GIVEN))
        self._orders = {RANDOM: np.array(sorted(could_be_drawn, key=self._keys.__getitem__), dtype=int)}
        self._orders[DOUBTFUL] = self._doubtful_rows()
        self._skipped = np.zeros(len(table), bool)
        self._trail: list[tuple[str, int]] = []
        # A column that came with labels means one thing, however the question is worded. An `answer` may mean any.
        has_given = table.answered_by(GIVEN).any()
        self.restored = self._restore([entry for entry in entries if has_given or entry.question == table.question])
        self._to_other_wording = [entry for entry in entries if not has_given and entry.question != table.question]
        self.queue = DOUBTFUL
        self.position: int | None = None
        self.turn_to(DOUBTFUL if len(self.waiting(DOUBTFUL)) else RANDOM)

    @property
    def on_offer(self) -> int:
        """How many rows were answered under another wording of the question, which may or may not mean the same."""
        return len(self._missing(self._to_other_wording))

    def take_offer(self) -> None:
        for entry in self._to_other_wording:
            self._keep(entry.row, entry.reviewed_as, entry.answer, adds_a_label=entry.adds_a_label)
        self.restored += self._restore(self._to_other_wording)
        self._to_other_wording = []
        self.turn_to(self.queue)

    def turn_to(self, queue: str) -> None:
        """Show the next row of that queue."""
        if queue not in self._orders:
            raise ValueError(f"The queue is {DOUBTFUL!r} or {RANDOM!r}, not {queue!r}.")
        waiting = self.waiting(queue)
        self.queue, self.position = queue, int(waiting[0]) if len(waiting) else None

    def answer(self, answer: Answer) -> None:
        position = self._shown_position()
        fields = [field for field in self.table.fields if str(field.column) in answer]
        adds_a_label = any(field.is_new(answer[str(field.column)]) for field in fields)
        self._keep(self._keys[position], self.queue, answer, adds_a_label=adds_a_label)
        self._write({position: answer})
        self._go_on(position)

    def skip(self) -> None:
        position = self._shown_position()
        self._skipped[position] = True
        if self.queue == RANDOM and not self.table.answered_by(PERSON)[position]:
            self._keep(self._keys[position], RANDOM, None)
        if self.queue == RANDOM:  # it stays in the sample, or the hard rows would be missing from it
            self._go_on(position)
        else:
            self._trail.append((self.queue, position))
            self.turn_to(self.queue)

    @property
    def can_go_back(self) -> bool:
        return bool(self._trail)

    def back(self) -> None:
        if self._trail:
            self.queue, self.position = self._trail.pop()

    def tally(self, queue: str) -> Tally:
        table = self.table
        checked = (marked(table.frame, REVIEWED_AS, queue) & table.answered_by(PERSON)).nonzero()[0]
        return Tally(len(checked), sum(map(self._was_changed, checked)), len(self.waiting(queue)))

    def _was_changed(self, position: int) -> bool:
        for field in self.table.asked:
            now, then = (self.table.value(position, name) for name in (field.column, guess_column(field.column)))
            if set(map(key_of, field.labels(now))) != set(map(key_of, field.labels(then))):
                return True
        return False

    def _shown_position(self) -> int:
        if self.position is None:
            raise ValueError(f"No {self.queue} row is left to review.")
        self.table.check_unmoved(self.position)
        return self.position

    def _go_on(self, position: int) -> None:
        if self.queue == RANDOM:
            self._draw_up_to(position)
        elif self.table.mark(position, REVIEWED_AS) != RANDOM:
            self.table.write_reason([position], DOUBTFUL)
        self._trail.append((self.queue, position))
        self.turn_to(self.queue)

    def _draw_up_to(self, position: int) -> None:
        """Rows that the draw passed over, as they had been checked already, are part of the sample too."""
        order = self._orders[RANDOM]
        passed = order[: order.tolist().index(position)]
        self.table.write_reason([*passed[self.table.answered_by(PERSON)[passed]].tolist(), position], RANDOM)

    def waiting(self, queue: str) -> np.ndarray:
        """The positions of the rows that the queue has yet to offer, in its order."""
        order = self._orders[queue]
        is_done = self.table.answered_by(GIVEN, PERSON)
        if queue == RANDOM:  # a row that was skipped in an earlier sitting is offered again
            is_done = is_done | (self._skipped & marked(self.table.frame, REVIEWED_AS, RANDOM))
        else:
            is_done = is_done | self._skipped
        waiting: np.ndarray = order[~is_done[order]]
        return waiting

    def _doubtful_rows(self) -> np.ndarray:
        """Rows with values that were not found, then the unsure from the least sure, then those with no answer."""
        import numpy as np
        import pandas as pd

        frame = self.table.frame
        is_open = ~self.table.answered_by(GIVEN, PERSON)
        is_unverified = np.array([bool(value_of(cell)) for cell in self.table.marks("unverified").array])
        has_no_answer = frame[[field.column for field in self.table.asked]].isna().all(axis=1).to_numpy()
        confidence = pd.to_numeric(self.table.marks("confidence"), errors="coerce").to_numpy(float, na_value=np.nan)
        rated = np.flatnonzero(is_open & (confidence < 1))
        rated = rated[np.argsort(confidence[rated], kind="stable")]
        unsure = rated[: max(int((confidence[rated] < SURE).sum()), int(is_open.sum()) // 10)]
        in_order = [*np.flatnonzero(is_open & is_unverified), *unsure, *np.flatnonzero(is_open & has_no_answer)]
        return np.array(list(dict.fromkeys(in_order)), dtype=int)

    def _keep(self, row: str, reviewed_as: str, answer: Answer | None, *, adds_a_label: bool = False) -> None:
        try:
            self.journal.add(Entry(self.table.question, self._key_columns, row, reviewed_as, answer, adds_a_label))
            self.disk_fault = ""
        except OSError as error:
            self.disk_fault = f"Answers cannot be saved in {self.journal.path.parent} ({error.strerror})."

    def _write(self, answers: dict[int, Answer]) -> None:
        self.table.write(answers)
        for answer in answers.values():
            for field in self.table.fields:
                field.learn(answer.get(str(field.column)))

    def _earlier_entries(self) -> tuple[list[str], list[str], list[Entry]]:
        """The columns that tell the rows apart, each row's key, and the entries for those keys.

        The columns are those of the last sitting over these rows, since a frame from a file shows other columns.
        """
        entries = self.journal.read()
        for columns in dict.fromkeys(tuple(entry.columns) for entry in reversed(entries)):
            if set(columns) <= set(self.table.source.columns):
                keys = self.table.keys(columns)
                present = set(keys)
                if found := [entry for entry in entries if entry.row in present and tuple(entry.columns) == columns]:
                    return list(columns), keys, found
        return self.table.shown, self.table.keys(self.table.shown), []

    def _missing(self, entries: Iterable[Entry]) -> dict[int, Answer]:
        """The latest answer for each row that lacks it. What a person has since typed into the frame stays."""
        positions = {key: position for position, key in enumerate(self._keys)}
        new_labels: list[str] = []
        history: dict[int, list[Answer]] = {}
        for entry in entries:
            if entry.answer is None:
                continue
            foreign = [key_of(label) for label in self._labels_not_offered(entry.answer)]
            new_labels += foreign if entry.adds_a_label else []
            if set(foreign) <= set(new_labels):  # otherwise it answered another question with a column of this name
                history.setdefault(positions[entry.row], []).append(entry.answer)
        is_given, is_reviewed = self.table.answered_by(GIVEN), self.table.answered_by(PERSON)
        missing = {}
        for position, answers in history.items():
            now = self.table.answer(position)
            holds = [all(now.get(name) == value for name, value in answer.items()) for answer in answers]
            is_outdated = any(holds) and not holds[-1]
            if not is_given[position] and (is_outdated or not is_reviewed[position]):
                missing[position] = answers[-1]
        return missing

    def _labels_not_offered(self, answer: Answer) -> list[object]:
        labels = [(field, field.labels(answer.get(str(field.column)))) for field in self.table.asked if field.choices]
        return [label for field, some in labels for label in some if field.choice(label) is None]

    def _restore(self, entries: list[Entry]) -> int:
        if not entries:
            return 0
        if missing := self._missing(entries):
            self._write(missing)
            self.table.write_reason([at for at in missing if not self.table.mark(at, REVIEWED_AS)], DOUBTFUL)
        # The sample ends at the first row that nobody was shown: one drawn from a part of the table is none of it.
        drawn = {entry.row: entry.answer for entry in entries if entry.reviewed_as == RANDOM}
        is_reviewed, passed, sample = self.table.answered_by(PERSON), [], 0
        for position in self._orders[RANDOM].tolist():
            key = self._keys[position]
            if not (is_reviewed[position] or (key in drawn and drawn[key] is None)):
                break
            passed.append(position)
            sample = len(passed) if key in drawn else sample
        if sample:
            self.table.write_reason(passed[:sample], RANDOM)
        return len(missing)
