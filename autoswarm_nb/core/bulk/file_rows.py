"""Rows from paths: those of a table in a file, or one for each file of a folder or a list."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.paths import expanded
from ..base.remedies import Advice, Remedy
from ..data import files
from ..data.folders import files_among, files_in
from ..data.frames import FrameTable
from ..data.readers.input_file import UnreadableFile

if TYPE_CHECKING:
    import pandas as pd


def table_at(path: Path, named: Collection[str]) -> FrameTable | None:
    """The file's table, or None for a folder or a document. Of several sheets, that with the template's columns."""
    if expanded(path).is_dir():
        return None
    with files.opened(path) as source:
        if not files.holds_rows(source):
            return None
        sheets = files.tables_of(source, as_typed=True)
        counts = {sheet: len(set(named).intersection(table.columns)) for sheet, table in sheets.items()}
        best = [sheet for sheet, count in counts.items() if count == max(counts.values())]
        if len(best) > 1:
            cause = f"the template suits the sheets {', '.join(map(repr, best))} alike. "
            raise UnreadableFile(Advice(cause, Remedy.CHOOSE_SHEET, ".", sheet=best[0]))
    table = sheets[best[0]]
    if len(sheets) > 1:
        table.reading.warn(f"the rows are those of the sheet {best[0]!r}")
    return table


def row_for_each_file(paths: os.PathLike[str] | Sequence[os.PathLike[str]]) -> pd.DataFrame:
    """A frame of each file's `name` and `text`. `text` holds the path, which is read when its row's turn comes."""
    import pandas as pd

    if isinstance(paths, os.PathLike):
        path = expanded(paths)
        found = files_in(path) if path.is_dir() else [(path.name, path)]
    else:
        found = files_among(paths)
    frame = pd.DataFrame(found, columns=["name", "text"], dtype=object)
    return frame.set_axis(pd.Index(list(frame["name"]), dtype=object, name="file"))


def are_files(frame: pd.DataFrame) -> bool:
    """Whether `row_for_each_file` made the frame."""
    return frame.index.name == "file" and list(frame.columns) == ["name", "text"]
