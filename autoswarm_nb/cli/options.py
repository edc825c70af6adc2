"""The command's options, and the combinations of them that cannot work."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from ..core import Budget

Options = argparse.Namespace


def parse(argv: Sequence[str] | None) -> Options:
    parser = argparse.ArgumentParser(
        prog="autoswarm", description="Design a team of agents for a task, and run it.", allow_abbrev=False
    )
    add = parser.add_argument
    add("task", nargs="?", metavar="TASK", help="what to do; - reads it from standard input")
    add("--model", metavar="NAME", help="default: AUTOSWARM_MODEL, else by the API key that is set, else embedded")
    add("-N", "--no-execute", action="store_true", help="design only; with --json, print a file for --team")
    add("-a", "--architecture", metavar="NAME", help="how the agents must work together")
    add("--max-agents", type=int, metavar="N", help="the largest team to design")
    add("--team", metavar="FILE", help="run a saved team, on its own task unless TASK is given")
    add("--with", dest="data", action="append", default=[], type=Path, metavar="PATH", help="data to use; repeatable")
    add("-c", "--continue", dest="earlier", metavar="FILE", help="a follow-up to a run saved as .json")
    add("--map", dest="rows", type=Path, metavar="PATH", help="run TASK for each row, with its {columns} filled in")
    add("--expected", metavar="COLUMN", help="with --map: tune on the rows with a label, and fill in the rest")
    add("--verify", action="store_true", help="send numbers that have no source back to the agent, once")
    add("--save", metavar="PATH", help="save the run (.html, .json) or a map (.csv, .xlsx, .parquet)")
    add("--cache", metavar="DIR", help="keep replies here, so that nothing is paid for twice")
    add("--json", action="store_true", help="print the whole run as JSON")
    add("--max-calls", type=int, default=Budget().calls, metavar="N", help="default: %(default)s")
    add("--max-usd", type=float, metavar="X", help="the most to spend, in US dollars")
    add("--api-base", metavar="URL", help="a server of your own, with --model openai/NAME")
    add("--api-key-name", metavar="ENV_VAR", help="the variable that holds the key")
    add("--llm-arg", action="append", default=[], metavar="NAME=VALUE", help="such as timeout=600; repeatable")
    options = parser.parse_args(argv)
    if problem := _problem(options):
        parser.error(problem)
    return options


def _problem(options: Options) -> str | None:
    shapes_a_team = options.architecture or options.max_agents is not None or options.model
    has_team = options.team or options.earlier
    if options.task is None and not (options.team or (options.earlier and (options.save or options.json))):
        return 'give a task, as in: autoswarm "Name three ways to cut churn"'
    if options.expected and not options.rows:
        return "--expected names a column of the rows that --map runs on. Add --map FILE"
    if options.rows and (options.task is None or options.earlier or options.no_execute or options.verify):
        return '--map takes a template, as in "Label this: {text}", and no --continue, -N or --verify'
    if options.team and shapes_a_team:
        return "a --team file already fixes the model, the architecture and the agents"
    if options.earlier and (shapes_a_team or options.team or options.no_execute):
        return "--continue keeps the run's team, so it takes no --model, --team, -a, --max-agents or -N"
    if options.earlier == "last":
        return "the command keeps no runs. Add --save run.json to one, and then give --continue run.json"
    if options.no_execute and (options.save or options.verify):
        return "-N gives no answer to save or verify. For the team's file, use -N --json"
    if (options.api_base or options.api_key_name) and not (options.model or has_team or os.getenv("AUTOSWARM_MODEL")):
        return "say which model that connection is for, as in: --model openai/NAME"
    if options.api_key_name and not os.environ.get(options.api_key_name):
        return "--api-key-name takes the name of an environment variable, and that one is not set"
    return None
