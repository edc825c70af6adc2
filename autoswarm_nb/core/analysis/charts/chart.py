"""A chart that a run drew, to be shown, saved or read as a frame."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from ...base.atomic import write_atomically
from ...base.display import Displayed
from ...base.paths import expanded
from ..attachment import Attachment
from . import spec as chart_spec
from .plot import Plot

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Chart(Displayed, Attachment):
    tag = "plot"
    form = Plot

    plot: Plot

    @property
    def evidence(self) -> str:
        return self.plot.note

    def saved(self) -> Plot:
        return self.plot

    @classmethod
    def restored(cls, saved: Plot) -> Self:
        return cls(saved)

    @property
    def spec(self) -> dict[str, Any]:
        """The chart as a Vega-Lite spec, with the values inline."""
        return chart_spec.spec_of(self.plot)

    @cached_property
    def svg(self) -> str:
        return chart_spec.as_svg(self.spec)

    @cached_property
    def narrow_svg(self) -> str:
        return chart_spec.as_svg(chart_spec.spec_of(self.plot, chart_spec.NARROW))

    def to_frame(self) -> pd.DataFrame:
        """The values that are drawn."""
        import pandas as pd

        columns, rows = self.plot.table()
        frame = pd.DataFrame(rows, columns=columns)
        if self.plot.scale == "time":
            frame.isetitem(0, pd.to_datetime(frame.iloc[:, 0], format="ISO8601").array)
        return frame

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .png, .svg or .pdf, or the spec as .json."""
        file = expanded(path).resolve()
        match file.suffix.lower():
            case ".svg":
                content = self.svg.encode()
            case ".png" | ".pdf" as suffix:
                content = chart_spec.converted(self.svg, suffix)
            case ".json":
                content = json.dumps(self.spec, indent=2).encode()
            case _:
                raise ValueError(f"A chart is saved as .png, .svg, .pdf or .json, and {file.name} is none of those.")
        write_atomically(file, content)

    def __repr__(self) -> str:
        return f"<Chart, {self.plot.kind}: {self.plot.title}>"
