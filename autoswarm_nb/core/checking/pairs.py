"""The frame of a match during a review: the person sees two rows, and says whether they are the same."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..bulk.map import column_of
from ..bulk.marks import PERSON, Origin, guess_column, origin_of, set_origin
from ..bulk.rows import cell_text
from ..data.json_values import is_missing
from .cells import check_frame
from .table import Answer, ReviewTable

if TYPE_CHECKING:
    import pandas as pd

SAME = "same"
_COLUMNS = ["left", "right", "confidence", "answered_by", "reason", "error"]


def table_for(frame: pd.DataFrame, column: Any = None) -> ReviewTable:
    check_frame(frame, column)
    is_match = column in (None, "right") and set(_COLUMNS) <= set(frame.columns)
    return PairTable(frame) if is_match else ReviewTable(frame, column)


class PairTable(ReviewTable):
    """Its own `frame` has a yes or no for each pair. A row with no match is paired with the nearest."""

    has_pairs = True

    def __init__(self, result: pd.DataFrame) -> None:
        pairs = _pairs_of(result)
        self._result, self._labels = result, result["left"].tolist()
        self._positions: list[int] = pairs["right"].notna().to_numpy().nonzero()[0].tolist()
        if not self._positions:
            raise ValueError("No row has a match, or a row that is like it, so there is no pair to review.")
        pairs, own = pairs.iloc[self._positions], result.iloc[self._positions]
        self._others = pairs["other"].tolist()
        frame = own[["confidence", "answered_by", "reason", "error"]].copy()
        frame["left"], frame["right"] = pairs["left"].array, pairs["right"].array
        answers = zip(own["right"].notna(), own["error"].notna(), strict=True)
        frame[SAME] = column_of([None if failed else same for same, failed in answers])
        frame[guess_column(SAME)] = column_of(pairs["was_match"].tolist())
        question = origin_of(result).get("question", "match")
        set_origin(frame, Origin(question=question, shown=["left", "right"], choices={SAME: [True, False]}))
        super().__init__(frame)

    def check_unmoved(self, position: int) -> None:
        if self._result["left"].tolist() != self._labels:
            raise ValueError("The frame has changed since this review began. Run its cell again to go on.")

    def write(self, answers: Mapping[int, Answer]) -> None:
        if any(not isinstance(answer[SAME], bool) for answer in answers.values()):
            raise ValueError("Answer yes or no, or skip the pair.")
        super().write(answers)
        cells = {name: self._result[name].tolist() for name in _COLUMNS[1:]}
        for position, answer in answers.items():
            other, same = self._others[position], answer[SAME]
            reason = "You confirmed it." if same else f"You rejected row {cell_text(other)}."
            for name, cell in zip(cells, (other if same else None, 1.0, PERSON, reason, None), strict=True):
                cells[name][self._positions[position]] = cell
        rights = cells.pop("right")
        self._result["right"] = column_of(self._regrouped(rights))
        for name, values in cells.items():
            self._result[name] = column_of([None if is_missing(value) else value for value in values])

    def _regrouped(self, rights: list[Any]) -> list[Any]:
        """Among duplicates, each row names the first of its group, which an answer about another row can change."""
        rights = [None if is_missing(label) else label for label in rights]
        if origin_of(self._result).get("match") != "duplicates":
            return rights
        pairs = zip(self._positions, self._others, strict=True)
        links = {self._labels[at]: other for at, other in pairs if rights[at] is not None}
        for at, label in enumerate(self._labels):
            while label in links:
                rights[at] = label = links[label]
        return rights


def _pairs_of(result: pd.DataFrame) -> pd.DataFrame:
    """For each row of the result, the label of the other row, the text of both, and whether they were matched."""
    import pandas as pd

    if (known := origin_of(result).rows) is not None:
        positions = known.index.get_indexer(pd.Index(result["left"].tolist(), tupleize_cols=False))
        if -1 in positions:
            raise ValueError("The column `left` has changed since the match, so its rows are unknown.")
        return known.iloc[positions]
    texts = {side: _texts(result, f"{side}_") for side in ("left", "right")}
    is_match = result["right"].notna()
    pairs = pd.DataFrame({"other": result["right"].convert_dtypes(), "was_match": is_match, **texts})
    return pairs.assign(right=pairs["right"].where(is_match))


def _texts(saved: pd.DataFrame, prefix: str) -> list[str]:
    names = [name for name in saved.columns if str(name).startswith(prefix)]
    if not names:
        raise ValueError("The frame no longer has its rows' text. Review what match returned, or a file from --save.")
    rows = ({name: cell_text(cell) for name, cell in row.items()} for row in saved[names].to_dict("records"))
    return [
        "\n".join(f"{str(name).removeprefix(prefix)}: {text}" for name, text in row.items() if text) for row in rows
    ]
