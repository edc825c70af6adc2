"""`--save` of a map. Nothing that was there, and nothing that was paid for, may be lost by it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..base.atomic import check_writable
from ..base.figures import counted, first_few
from ..base.paths import expanded
from ..bulk.own_cells import with_own_cells
from ..bulk.rows import Rows
from ..checking.cells import own_column
from ..data import files
from ..formats import frame_file
from ..formats.frame_workbook import sheets_of_the_user

if TYPE_CHECKING:
    import pandas as pd


class Saved(NamedTuple):
    message: str
    path: Path | None
    """Where the rows are, which may not be where they were meant to go. None if they could not be written."""


def checked_target(path: str, inputs: Iterable[object]) -> Path:
    """The path to save at, checked before a row is paid for. `inputs` holds any paths that the job reads."""
    target = expanded(path).resolve()
    if target.suffix.lower() not in frame_file.SUFFIXES:
        kinds = ", ".join(frame_file.SUFFIXES)
        raise ValueError(f"The rows of a map are saved as {kinds}, and {target.name} is none of those.")
    if target.is_dir():
        raise ValueError(f"{path} is a folder. Name a file.")
    for read in (expanded(given) for given in inputs if isinstance(given, Path)):
        if target.exists() and read.exists() and target.samefile(read):
            raise ValueError(f"--save would replace {read}, which this job reads. Choose another name.")
    check_writable(target)
    _refuse_to_lose_sheets(target)
    return target


def save_rows(frame: pd.DataFrame, rows: Rows, target: Path) -> Saved:
    """Never raises, since the caller still has to hand the rows over."""
    count = counted(len(frame), "row")
    try:
        _refuse_to_lose_sheets(target)
        if _would_lose_answers(frame, target):
            path = _write(frame, rows, _beside(frame, target, f"{target.stem}.unfinished", target.suffix))
            return Saved(f"{target.name} has more answers, so it was kept. Saved {count} as {path.name}.", path)
        return Saved(f"Saved {count} as {target.name}.", _write(frame, rows, target))
    except Exception as error:  # each library has its own errors
        failure = f"{target.name} could not be saved: {str(getattr(error, 'strerror', None) or error).rstrip('.')}."
    try:
        path = _write(frame, rows, _unused(target, target.stem, ".csv"))
    except OSError:
        return Saved(failure, None)
    return Saved(f"{failure} Saved {count} as {path.name} instead.", path)


def _write(frame: pd.DataFrame, rows: Rows, path: Path) -> Path:
    frame_file.save(with_own_cells(frame, rows, path.suffix.lower()), path)
    return path


def _refuse_to_lose_sheets(target: Path) -> None:
    if target.suffix.lower() == ".xlsx" and target.exists() and (sheets := sheets_of_the_user(target)):
        lost = f"{'sheets' if sheets[1:] else 'sheet'} {first_few(map(repr, sheets), 4)}"
        raise ValueError(f"--save would replace {target.name}, and its {lost} would be lost. Choose another name.")


def _would_lose_answers(frame: pd.DataFrame, path: Path) -> bool:
    """Whether some rows have no answer, and the file is not plainly a run that got no further."""
    if not (path.exists() and path.stat().st_size and _answered(frame) < len(frame)):
        return False
    try:
        with files.opened(path) as source:
            earlier = next(iter(files.tables_of(source, as_typed=True).values())).frame
    except ValueError:
        return True
    return "error" not in earlier.columns or _answered(earlier) > _answered(frame)


def _answered(frame: pd.DataFrame) -> int:
    return int(frame[own_column(frame, "error")].isna().sum())


def _beside(frame: pd.DataFrame, target: Path, stem: str, suffix: str) -> Path:
    path = target.with_name(stem + suffix)
    return _unused(target, stem, suffix) if _would_lose_answers(frame, path) else path


def _unused(target: Path, stem: str, suffix: str) -> Path:
    path, number = target.with_name(stem + suffix), 1
    while path.exists():
        number += 1
        path = target.with_name(f"{stem}-{number}{suffix}")
    return path
