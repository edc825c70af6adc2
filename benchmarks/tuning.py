"""Does tuning beat the designed team and the simple baselines, on rows that it never saw?

    python -m benchmarks.tuning tickets --path tickets.csv --cache replies
    python -m benchmarks.tuning orders --model local/135m --models local/360m --cache replies
    python -m benchmarks.tuning orders --model local/135m --models local/360m local/3b --fresh-rows 60 --cache replies
    python -m benchmarks.tuning sums --rows 40 --cache replies

The tickets' file needs the columns `text` and `category`. One such is a sample of the BANKING77
test split (PolyAI; Casanueva, Temčinas, Gerz, Henderson and Vulić, 2020; CC BY 4.0), labelled by its authors.
"""

import argparse

from autoswarm_nb.core import AutoSwarmBuilder
from autoswarm_nb.core.config.team import stages
from autoswarm_nb.core.evaluation.baselines import single_agent
from benchmarks import tuning_tasks


def options_and_task(description, *more):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["tickets", "orders", "sums"])
    parser.add_argument("--path", help="of the tickets")
    parser.add_argument("--rows", type=int, default=60, help="how many to generate")
    parser.add_argument("--model", default="local/360m")
    parser.add_argument("--models", nargs="*", default=[], help="others that tune may use")
    parser.add_argument(
        "--fresh-rows", type=int, default=0, help="newly generated, for a cascade against its last stage"
    )
    parser.add_argument("--cache", help="a directory of replies, to resume from")
    for flag, kind in more:
        parser.add_argument(flag, type=kind)
    options = parser.parse_args()
    make = getattr(tuning_tasks, options.task)
    return options, make(options.path) if options.task == "tickets" else make(options.rows, seed=1)


def tuned(task, options):
    team = AutoSwarmBuilder(model_name=options.model, cache=options.cache).design(task.brief)
    return team, team.tune(task.rows, task.template, expected=task.expected, schema=task.schema, models=options.models)


def main():
    options, task = options_and_task(__doc__)
    team, result = tuned(task, options)
    print(team, result, sep="\n\n", flush=True)

    marked = {"expected": task.expected, "schema": task.schema}
    vote = single_agent(team, sampled=True)
    winner = result.scores[0]
    vote.architecture, vote.max_loops = "MajorityVoting", max(round(winner.calls / winner.rows) | 1, 3)
    untouched = task.rows.loc[result.rows.index]
    print("", result.team.compare(untouched, task.template, **marked, against={"a vote": vote}), sep="\n", flush=True)

    if options.fresh_rows and result.team.escalate:
        fresh = getattr(tuning_tasks, options.task)(options.fresh_rows, seed=2).rows
        last = stages(result.team)[-1]
        comparison = result.team.compare(fresh, task.template, **marked, against={"its last stage": last})
        cascade, strongest = comparison.scores
        print("", comparison, f"Effort, cascade / last stage: {cascade.effort / strongest.effort:.2f}", sep="\n")


if __name__ == "__main__":
    main()
