"""The public `shares`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .frontend import installed

if TYPE_CHECKING:
    import pandas as pd


def shares(frame: pd.DataFrame, column: Any) -> pd.DataFrame:
    """How common each label of a map's column really is: a frame of `share`, and `low` and `high` for a 95% interval.

    It allows for the model's mistakes, from the rows that `review` drew at random, and says what it rests on.
    """
    from ..checking.shares import HOW_TO_CHECK, estimate_shares

    result = estimate_shares(frame, column)
    if HOW_TO_CHECK in (note := result.attrs["note"]):  # the figures are not to be used as they are
        installed().caution(note)
    else:
        installed().tell(note)
    return result
