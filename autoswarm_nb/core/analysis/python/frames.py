"""The tables as the frames that code gets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ..sql.tool import TableAccess
from .source import variable_for

if TYPE_CHECKING:
    import pandas as pd


def table_names(access: TableAccess) -> list[str]:
    return access.names


async def frames_of(access: TableAccess, names: Iterable[str]) -> dict[str, pd.DataFrame]:
    """The tables by their names in the code."""
    return {variable_for(name): _for_numpy(await access.frame(name)) for name in names}


def lines_that_drop_gaps(code: str, frames: Mapping[str, pd.DataFrame]) -> str:
    """Code that leaves out each row with a gap in a column that `code` names. Empty if there is no such row."""
    lines = []
    for variable, frame in frames.items():
        named = [column for column in frame.columns if re.search(rf"['\".]{re.escape(column)}(?!\w)", code)]
        if with_gaps := [column for column in named if frame[column].hasnans]:
            lines.append(f"{variable} = {variable}.dropna(subset={with_gaps!r})")
    return "\n".join(lines)


def _for_numpy(frame: pd.DataFrame) -> pd.DataFrame:
    """Whole numbers with gaps become floats, as pandas reads them from a file. statsmodels takes no other."""
    with_gaps = [name for name, kind in frame.dtypes.items() if kind.kind in "iu" and hasattr(kind, "na_value")]
    return frame.astype(dict.fromkeys(with_gaps, float))
