"""The `autoswarm` command. Progress goes to stderr, and the answer to stdout."""

import io
import json
import sys
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from .. import terminal
from ..core import Run, SwarmError
from ..core.api.options.jobs import Inputs, JobFactory
from ..core.api.options.table import OptionError, Options
from ..core.api.team import RunJob
from ..core.base.printing import harmless
from ..core.base.remedies import Advice
from ..core.base.waits import Waits
from ..core.config.team import TeamConfig, every_agent
from ..core.formats import team_file
from .arguments import parse

_MISUSED = 2
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows code page lacks most characters
        sys.stdout.reconfigure(encoding=sys.stdout.encoding if sys.stdout.isatty() else "utf-8", errors="replace")
    try:
        with warnings.catch_warnings(), Waits(terminal.Pauses()).collecting():
            warnings.showwarning = lambda message, *_, **__: terminal.tell("Warning: ", message)
            return _perform(*parse(argv))
    except (SwarmError, ValueError, OSError, ImportError) as error:
        terminal.tell("autoswarm: ", error, *(Advice(" ", note) for note in getattr(error, "__notes__", ())))
        if isinstance(error, OptionError):
            raise SystemExit(_MISUSED) from None  # as argparse does
        return 1
    except KeyboardInterrupt:
        terminal.tell("\nautoswarm: stopped.")
        return _INTERRUPTED


def _perform(options: Options, inputs: Inputs) -> int:
    factory = JobFactory(options, inputs, Options(), notices=[])
    if inputs.team and options.no_execute:
        _print_team(factory.team(inputs.team), options)
        return 0
    if options.earlier and inputs.task is None:
        _conclude(Run.load(options.earlier, context=inputs.context), options)
        return 0
    job = factory.job()
    team = job.run.team if isinstance(job, RunJob) else None
    if models := ", ".join(dict.fromkeys(agent.model_name for agent in every_agent(team))) if team else options.model:
        terminal.tell(f"Model: {models}")
    for notice in factory.notices:
        terminal.tell(notice)
    if isinstance(job, RunJob):
        return _run(job, options)
    from . import table

    return table.run(job, options)


def _run(job: RunJob[Any], options: Options) -> int:
    job.run.log.subscribe(terminal.Progress())
    try:
        job.start().wait()
        terminal.tell(f"\n{terminal.bill(job.run)}")
    finally:
        _conclude(job.run, options)  # the steps of a stopped run were paid for too
    if job.run.error is not None:
        raise job.run.error
    return 0


def _conclude(run: Run, options: Options) -> None:
    if options.no_execute and run.team is not None:
        _print_team(run.team, options)
    elif (text := _as_json(run) if options.json else _as_text(run)) is not None:
        for doubt in run.doubts:
            terminal.tell(f"Doubt: {doubt}")
        _print(text)
    for line in terminal.findings(run):
        terminal.tell(line)
    if options.save:
        from ..core.api.saving import save_and_say

        terminal.tell(save_and_say(run.log, options.save, options.title))
    elif run.charts:
        terminal.tell("To see the chart, add --save report.html")


def _print_team(team: TeamConfig, options: Options) -> None:
    _print(team_file.as_json(team) if options.json else terminal.outline(team, prompts=True))


def _as_text(run: Run) -> str | None:
    if run.log.is_refreshed and run.status == "done":
        from ..core.render.changes import refresh_text

        return refresh_text(run.log)
    return run.log.answer_text


def _as_json(run: Run) -> str:
    report: dict[str, Any] = {
        "task": run.task,
        "status": run.status,
        "answer": run.answer,
        "doubts": [doubt.text for doubt in run.doubts],
        "agreed": run.agreed,
        "error": run.error and str(run.error),
        "team": run.team and json.loads(team_file.as_json(run.team)),
        "steps": [asdict(step) for step in run.steps],
        "usage": asdict(run.usage),
    }
    if run.log.has_evidence:
        report["numbers"] = [
            {"text": number.text, "source": source if isinstance(source, str | None) else asdict(source)}
            for number in run.numbers
            for source in [number.source]
        ]
        report["charts"] = [chart.spec for chart in run.charts]
    if (changes := run.changes) is not None:
        report["answers"] = [turn.answer_text for turn in run.log.conversation]
        report["changes"] = json.loads(changes.to_json(orient="records", double_precision=15))
    return json.dumps(report, indent=2)


def _print(text: str) -> None:
    print(harmless(text))
