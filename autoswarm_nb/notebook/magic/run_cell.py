"""Runs a `%%autoswarm` cell's one task, and shows its progress and result."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ...advice import in_a_cell
from ...core import Run, SwarmError, Team, views
from ...core.api.options.jobs import JobFactory
from ...core.api.options.table import Options
from ...core.api.team import RunJob
from ...core.record.log import RunLog
from ..host import kernel
from ..host.failures import has_anything_to_show, how_to_resume, retold, show_as_stopped, show_briefly
from ..host.history import history
from ..host.output import Bundle
from ..widgets.live import NOTHING, LiveView
from ..widgets.watching import result_of

_in_the_background: dict[Run, kernel.Sender] = {}


def perform(job: RunJob[Any], options: Options, factory: JobFactory, namespace: dict[str, Any]) -> None:
    run, notices = job.run, [*map(in_a_cell, factory.notices), *_stop_what_it_repeats(job.run)]
    resume = in_a_cell(how_to_resume(job.plan.store))

    def conclude() -> Bundle:
        _in_the_background.pop(run, None)
        # --fresh was meant for this run, not for every later run of the team.
        result = result_of(job) if options.no_execute else run
        for team in (run.team, result):
            if isinstance(team, Team):
                team.cache = factory.cache
        if options.out and namespace.get(options.out) is run:
            namespace[options.out] = result
        saved = [_saved(run.log, options.save, options.title, options.out)] if options.save else []
        is_raised = isinstance(run.error, SwarmError) and not options.background
        if is_raised and not (has_anything_to_show(run) or saved):
            return NOTHING
        shown = retold(run, in_a_cell, is_raised=is_raised) if result is run else result
        stopped = [resume] if options.background and run.status == "cancelled" else []
        return views.bundle(shown, notices=[*stopped, *notices, *saved])

    history.add(run)
    if options.out:
        namespace[options.out] = run
    if options.background:
        _in_the_background[run] = kernel.sender()
    view = LiveView(run, conclude, background=options.background, notices=notices)
    job.while_waiting = view.draw
    job.start(background=options.background)
    if options.background:
        job.after_wait = view.finish  # so that `wait` returns only when the result is on the page
        return
    try:
        job.result()
    except SwarmError as error:
        show_briefly(error, *_where_it_is(run, options.out), spell=in_a_cell)
        raise
    except KeyboardInterrupt:
        show_as_stopped(resume, *_where_it_is(run, options.out))
        raise
    finally:
        view.finish()


def _where_it_is(run: Run, variable: str | None) -> list[str]:
    place = f"the variable {variable}" if variable else "%autoswarm last"
    return [f"The run so far is in {place}."] if has_anything_to_show(run) else []


def _stop_what_it_repeats(run: Run) -> list[str]:
    """Stop this cell's background run on the same task, or every step is paid for twice. Returns a notice."""
    here = kernel.sender()
    repeated = [
        earlier
        for earlier, origin in list(_in_the_background.items())
        if earlier.task == run.task and origin.request != here.request and here.is_the_cell_of(origin)
    ]
    for earlier in repeated:
        earlier.cancel()
    return ["This cell’s earlier run was still going, and has been stopped."] if repeated else []


def _saved(log: RunLog, path: str, title: str | None, variable: str | None) -> str:
    from ...core.api.saving import save_and_say

    try:
        return save_and_say(log, path, title)
    except ValueError as error:
        return str(error)
    except OSError as error:  # it must not hide the answer
        again = f"{variable}.save(path)" if variable else "run = %autoswarm last, then run.save(path)"
        return f"{Path(path).name} could not be written: {error.strerror}. Try again with {again}."
