"""The `autoswarm` command. Progress goes to stderr, and the answer to stdout."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from . import terminal
from .core import AutoSwarmBuilder, Budget, Run, SwarmError, Team
from .core.api.builder import design_job
from .core.api.job import RunJob
from .core.api.team import team_job
from .core.config.team import every_agent
from .core.formats import team_file
from .core.models import routes

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    options = _options(argv)
    try:
        run, job = _prepare(options)
        if job is not None:
            run.log.subscribe(terminal.Progress(sys.stderr))
            job.start().wait()
            _tell(f"\n{terminal.bill(run)}")
        _print_result(run, options)
        if run.error is not None:
            raise run.error
    except (SwarmError, ValueError, OSError) as error:
        _tell(f"autoswarm: {_in_terms_of_options(str(error))}")
        return 1
    except KeyboardInterrupt as interrupt:
        if options.json and (stopped := getattr(interrupt, "run", None)):
            print(_report(stopped))
        _tell("\nautoswarm: stopped.")
        return _INTERRUPTED
    return 0


def _options(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="autoswarm", description="Design a team of agents for a task, and run it.", allow_abbrev=False
    )
    add = parser.add_argument
    add("task", nargs="?", metavar="TASK", help="what to do; - reads it from standard input")
    add("--model", metavar="NAME", help="default: AUTOSWARM_MODEL, else by the API key that is set, else local")
    add("-N", "--no-execute", action="store_true", help="design only; with --json, print a file for --team")
    add("-a", "--architecture", metavar="NAME", help="how the agents must work together")
    add("--max-agents", type=int, metavar="N", help="the largest team to design")
    add("--team", metavar="FILE", help="run a saved team, on its own task unless TASK is given")
    add("--json", action="store_true", help="print the whole run as JSON")
    add("--max-calls", type=int, default=Budget().calls, metavar="N", help="default: %(default)s")
    add("--max-usd", type=float, metavar="X", help="the most to spend, in US dollars")
    add("--api-base", metavar="URL", help="a server of your own, with --model openai/NAME")
    add("--api-key-name", metavar="ENV_VAR", help="the variable that holds the key")
    options = parser.parse_args(argv)
    if options.task is None and options.team is None:
        parser.error('give a task, as in: autoswarm "Name three ways to cut churn"')
    if options.team and (options.architecture or options.max_agents is not None or options.model):
        parser.error("a --team file already fixes the model, the architecture and the agents")
    if (options.api_base or options.api_key_name) and not (
        options.model or options.team or os.getenv("AUTOSWARM_MODEL")
    ):
        parser.error("say which model that connection is for, as in: --model openai/NAME")
    if options.api_key_name and not os.environ.get(options.api_key_name):
        parser.error("--api-key-name takes the name of an environment variable, and that one is not set")
    return options


def _prepare(options: argparse.Namespace) -> tuple[Run, RunJob[Any] | None]:
    task = sys.stdin.read() if options.task == "-" else options.task
    budget = Budget(calls=options.max_calls, usd=options.max_usd)
    connection = {"api_base": options.api_base, "api_key": os.environ.get(options.api_key_name or "")}
    llm_args = {name: value for name, value in connection.items() if value}
    if options.team:
        team = Team.load(options.team, llm_args=llm_args, budget=budget)
        _tell(f"Model: {', '.join(dict.fromkeys(agent.model_name for agent in every_agent(team))) or 'none'}")
        if options.no_execute:
            return Run("", team), None
        job: RunJob[Any] = team_job(team, task)
        return job.run, job
    model_name = options.model or routes.default_model()
    _tell(f"Model: {model_name}")
    builder = AutoSwarmBuilder(
        model_name=model_name, additional_llm_args=llm_args, max_agents=options.max_agents, budget=budget
    )
    job = design_job(builder, task, architecture=options.architecture, execute=not options.no_execute)
    return job.run, job


def _print_result(run: Run, options: argparse.Namespace) -> None:
    if options.no_execute and run.team is not None:
        text = team_file.as_json(run.team) if options.json else terminal.outline(run.team, prompts=True)
    else:
        text = _report(run) if options.json else run.answer
    if text is not None:
        print(terminal.harmless(text) if sys.stdout.isatty() else text)


def _report(run: Run) -> str:
    report: dict[str, Any] = {
        "task": run.task,
        "status": run.status,
        "answer": run.answer,
        "error": run.error and str(run.error),
        "team": run.team and json.loads(team_file.as_json(run.team)),
        "steps": [asdict(step) for step in run.steps],
        "usage": asdict(run.usage),
    }
    return json.dumps(report, indent=2)


def _in_terms_of_options(advice: str) -> str:
    return re.sub(r"Budget\((\w+)=\.\.\.\)", r"--max-\1", advice).replace('model_name="local"', "--model local")


def _tell(text: str) -> None:
    print(terminal.harmless(text), file=sys.stderr)
