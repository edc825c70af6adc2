"""Runs a `%%autoswarm --match` cell, and shows what came of it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...advice import in_a_cell
from ...core import SwarmError
from ...core.api.frontend import installed
from ...core.api.match_job import MatchJob, save_matches
from ...core.api.options.jobs import JobFactory
from ...core.api.options.table import Options
from ...core.api.team import faults_with_runs
from ...core.matching.match import frame_of
from ...core.views.matches import matching_bundle
from ..host.failures import show_briefly
from ..host.output import Output
from ..widgets.remarks import gathered


def perform(job: MatchJob, options: Options, factory: JobFactory, namespace: dict[str, Any]) -> Any:
    """Returns the frame, for the cell to show. A fault leaves the rows so far in the `-o` variable and the file too."""
    for notice in factory.notices:
        if not notice.startswith("Model:"):  # the line of cost names it
            print(in_a_cell(notice))
    with gathered():
        matching = job.run()
    if options.out:
        namespace[options.out] = matching.frame
    cautions, saved = [in_a_cell(text) for text in matching.cautions], ""
    if options.save:
        saved, path = save_matches(matching, options.save)
        if str(path) != options.save:
            cautions, saved = [*cautions, saved], ""
    Output().show(matching_bundle(replace(matching, cautions=cautions), saved))
    try:
        with faults_with_runs():
            return frame_of(matching, installed())
    except SwarmError as error:
        show_briefly(error, spell=in_a_cell)
        raise
