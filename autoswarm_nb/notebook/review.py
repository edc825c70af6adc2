"""The public `review`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .host import kernel

if TYPE_CHECKING:
    import pandas as pd

    from .widgets.review import Review


def review(frame: pd.DataFrame, column: Any = None) -> Review:
    """Check a map's answers or a match's pairs, one at a time. Yours go into the frame at once, and onto disk.

    `column` is needed only if the frame no longer shows which one holds the answers, as after a trip through CSV.
    """
    if not kernel.exists():
        raise RuntimeError("review needs a notebook. Save the frame, and open it in one.")
    from ..core.checking.pairs import table_for
    from ..core.checking.sitting import Sitting
    from .widgets.review import Review

    return Review(Sitting(table_for(frame, column)))
