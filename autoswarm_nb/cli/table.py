"""The command with `--map`. The rows go to stdout, as CSV or JSON, unless they are saved."""

import sys
from pathlib import Path
from typing import Any

from .. import terminal
from ..core.api.frontend import installed
from ..core.api.match_job import MatchJob
from ..core.api.options.table import Options
from ..core.api.table_job import TableJob
from ..core.api.table_saving import save_rows
from ..core.base.printing import harmless
from ..core.bulk.own_cells import with_own_cells
from ..core.bulk.rows import Rows
from ..core.formats.frame_file import as_csv
from ..core.matching.match import frame_of
from ..core.views.matches import summary
from ..core.views.themes import shares_text


def run(job: TableJob | MatchJob, options: Options) -> int:
    """Returns the exit code, which is 0 only if every row was answered and went where it was meant to."""
    if isinstance(job, MatchJob):
        return _match(job, options)
    try:
        frame = job.run(lambda tuning: terminal.tell(repr(tuning)))
    except Exception as error:
        if hasattr(paid_for := getattr(error, "results", None), "columns"):
            _hand_over(paid_for, job.rows, options)
        raise
    if job.tag_counts:
        terminal.tell(shares_text(job.tag_counts))
    return 0 if _hand_over(frame, job.rows, options) and not job.unanswered else 1


def _match(job: MatchJob, options: Options) -> int:
    matching = job.run()
    for text in (f"{matching.headline}. {summary(matching)}", *matching.cautions):
        terminal.tell(text)
    frame = matching.with_both_sides(".json" if options.json else Path(options.save or "out.csv").suffix.lower())
    is_delivered = _hand_over(frame, Rows.whole(frame), options)
    frame_of(matching, installed())
    return 0 if is_delivered and not matching.undecided else 1


def _hand_over(frame: Any, rows: Rows, options: Options) -> bool:
    """Returns whether the rows went where they were meant to."""
    if options.save:
        saved = save_rows(frame, rows, Path(options.save))
        terminal.tell(saved.message if saved.path else f"{saved.message} The rows are printed instead.")
        if saved.path:
            return saved.path == Path(options.save)
    if options.json:
        text = with_own_cells(frame, rows, ".json").to_json(orient="records", indent=2, date_format="iso") + "\n"
    else:
        text = as_csv(with_own_cells(frame, rows, ".csv"), _printable)
    sys.stdout.write(harmless(text))
    return not options.save


def _printable(text: str) -> str:
    """Before formulas are looked for, since a dropped character could bare one. A lone return still ends a line."""
    return harmless(text.replace("\r\n", "\n").replace("\r", "\n"))
