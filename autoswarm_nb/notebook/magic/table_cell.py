"""Runs a `%%autoswarm --map` cell, and shows its tuning."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...advice import in_a_cell
from ...core import SwarmError, views
from ...core.api.options.jobs import JobFactory
from ...core.api.options.table import Options
from ...core.api.table_job import TableJob
from ...core.api.table_saving import save_rows
from ...core.checking.cells import own_column
from ...core.evaluation.tuning import Tuning
from ...core.views.maps import MapReport, map_bundle
from ..host.failures import show_briefly
from ..host.history import history
from ..host.output import Output
from ..widgets.remarks import Remarks, gathered


def perform(job: TableJob, options: Options, factory: JobFactory, namespace: dict[str, Any]) -> Any:
    """Returns the frame, for the cell to show. A fault leaves the rows so far in the `-o` variable too."""

    def show(tuning: Tuning) -> None:
        history.last = tuning
        Output().show(views.bundle(tuning, notices=["To keep the winner: result = %autoswarm last, then result.team."]))

    for notice in factory.notices:
        print(in_a_cell(notice))
    try:
        with gathered() as remarks:
            frame = job.run(show)
    except (Exception, KeyboardInterrupt) as error:
        if hasattr(partial := getattr(error, "results", None), "columns"):
            _conclude(partial, job, options, remarks, namespace)
            if options.out:
                error.add_note(f"The rows so far are also in {options.out}.")
        if isinstance(error, SwarmError | KeyboardInterrupt):
            show_briefly(error, spell=in_a_cell)
        raise
    finally:
        if job.tuning is not None:  # --fresh was meant for this cell, not for every later run of the team
            job.tuning.team.cache = factory.cache
    _conclude(frame, job, options, remarks, namespace)
    return frame


def _conclude(frame: Any, job: TableJob, options: Options, remarks: Remarks, namespace: dict[str, Any]) -> None:
    """Hand the rows over, and show what came of the job."""
    if options.out:
        namespace[options.out] = frame
    cautions, saved = [in_a_cell(text) for text in remarks.cautions], ""
    if options.save:
        saved, path = save_rows(frame, job.rows, Path(options.save))
        if path is None and not options.out:
            history.last = frame
            saved += " To get the rows, run rows = %autoswarm last."
        if path != Path(options.save):
            cautions, saved = [*cautions, saved], ""
    if job.team is not None:
        answered = int(frame[own_column(frame, "error")].isna().sum())
        usage = job.design_usage + remarks.spent
        Output().show(map_bundle(MapReport(job.team, len(frame), answered, usage, cautions, saved, remarks.details)))
