"""Runs a `%%autoswarm --map` cell, and shows what came of it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...advice import in_a_cell
from ...core import SwarmError, views
from ...core.api.options.jobs import JobFactory
from ...core.api.options.table import Options
from ...core.api.table_job import TableJob
from ...core.api.table_saving import save_rows
from ...core.base.printing import for_stdout
from ...core.checking.cells import own_column
from ...core.evaluation.tuning import Tuning
from ...core.models.wrappers.cache import open_store
from ...core.views.maps import MapReport, map_bundle
from ..host.failures import how_to_resume, show_as_stopped, show_briefly
from ..host.history import history
from ..host.output import Output
from ..widgets.remarks import Remarks, gathered

_HOW_TO_KEEP = "To keep the winner: result = %autoswarm last, then result.team."
_HOW_TO_EDIT = "To edit the themes: themes = %autoswarm last. Then run this cell with --schema themes for --themes."


def perform(job: TableJob, options: Options, factory: JobFactory, namespace: dict[str, Any]) -> Any:
    """Returns the frame, for the cell to show. A fault leaves the rows so far in the `-o` variable too."""

    def keep(tuning: Tuning) -> None:
        history.last = tuning

    try:
        with gathered() as remarks:
            for notice in map(in_a_cell, factory.notices):
                if notice.startswith("Model:"):  # the line of cost names it too
                    remarks.mention(notice, keep=True)
                else:
                    print(for_stdout(notice))
            frame = job.run(keep)
    except (Exception, KeyboardInterrupt) as error:
        if hasattr(partial := getattr(error, "results", None), "columns"):
            _conclude(partial, job, options, remarks, namespace)
            if options.out:
                error.add_note(f"The rows so far are also in {options.out}.")
        elif job.tuning is not None:
            Output().show(views.bundle(_for_a_cell(job.tuning), notices=[_HOW_TO_KEEP]))
        if isinstance(error, KeyboardInterrupt):
            resume = in_a_cell(how_to_resume(open_store(factory.cache, fresh=options.fresh)))
            show_as_stopped(*error.args, *getattr(error, "__notes__", ()), resume)
        elif isinstance(error, SwarmError):
            show_briefly(error, spell=in_a_cell)
        raise
    finally:
        if job.tuning is not None:  # --fresh was meant for this cell, not for every later run of the team
            job.tuning.team.cache = factory.cache
    if job.themes is not None:
        history.last = job.themes
    _conclude(frame, job, options, remarks, namespace)
    return frame


def _for_a_cell(tuning: Tuning) -> Tuning:
    """The tuning with its advice in the magic's options."""
    return replace(tuning, notes=tuple(map(in_a_cell, tuning.notes)), objection=in_a_cell(tuning.objection))


def _conclude(frame: Any, job: TableJob, options: Options, remarks: Remarks, namespace: dict[str, Any]) -> None:
    """Hand the rows over, and show what came of the job."""
    if options.out:
        namespace[options.out] = frame
    cautions, saved = [in_a_cell(text) for text in remarks.cautions], ""
    if job.unverified:
        cautions.append(job.unverified)
    if options.save:
        saved, path = save_rows(frame, job.rows, Path(options.save))
        if path is None and not options.out:
            history.last = frame
            saved += " To get the rows, run rows = %autoswarm last."
        if path != Path(options.save):
            cautions, saved = [*cautions, saved], ""
    assert job.team is not None
    tuning = job.tuning and _for_a_cell(job.tuning)
    details = [*remarks.details, _HOW_TO_KEEP] if tuning and history.last is job.tuning else remarks.details
    details = [*details, _HOW_TO_EDIT] if job.themes is not None and history.last is job.themes else details
    asked = len(frame) - job.given
    answered = asked - int(frame[own_column(frame, "error")].notna().sum())
    report = MapReport(job.team, asked, answered, job.design_usage + remarks.spent, cautions, saved, details)
    Output().show(map_bundle(replace(report, tag_counts=job.tag_counts), tuning))
