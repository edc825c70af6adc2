"""What packing saves, and what it costs in accuracy, on the same labelled rows.

    python -m benchmarks.packing tickets.csv [--model local/3b] [--rows 100] [--pack 20]

The file needs the columns `text` and `category`. Tokens are the server's own counts, also for replies from the cache.
"""

import argparse
from typing import Literal

import pandas as pd

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.base.usage import Usage
from autoswarm_nb.core.bulk.budget import RowCost
from autoswarm_nb.core.bulk.map import job_for
from autoswarm_nb.core.bulk.rows import Rows
from autoswarm_nb.core.bulk.workload import Workload
from autoswarm_nb.core.config.team import with_pack
from autoswarm_nb.core.evaluation.significance import mcnemar_p

TEMPLATE = "What is this bank customer asking about? {text}"


def outcomes_of(team, texts, schema):
    rows = Rows(texts, TEMPLATE)
    job, work = job_for(team, rows, schema), Workload(None, len(rows))
    work.run(job, enumerate(rows.tasks()), RowCost(job))
    return [work.outcomes[position] for position in range(len(rows))]


def drift(labels, answers, pack):
    """How many wrong answers are a neighbour's label, and how many would be if any other row's were as likely."""
    found = by_chance = 0
    for at, answer in enumerate(answers):
        others = [other for other in range(len(labels)) if other // pack == at // pack and other != at]
        beside = [other for other in others if abs(other - at) == 1]
        if answer != labels[at] and others:
            share = sum(labels[other] == answer for other in others) / len(others)
            found += any(labels[other] == answer for other in beside)
            by_chance += 1 - (1 - share) ** len(beside)
    return found, by_chance


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path")
    parser.add_argument("--model", default="local/3b")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--pack", type=int, default=20)
    options = parser.parse_args()
    table = pd.read_csv(options.path).sample(options.rows, random_state=0)
    texts, labels = list(table.text), list(table.category)
    schema = Literal[tuple(sorted(set(labels)))]
    agent = Agent("Sorter", system_prompt="You sort messages.", model_name=options.model, temperature=0)
    team = Team([agent], cache=True, max_concurrency=1)
    results = {pack: outcomes_of(with_pack(team, pack), texts, schema) for pack in (options.pack, 1)}

    around_a_row = outcomes_of(team, ["x"], schema)[0].worth.input_tokens - 1
    own = sum(outcome.worth.input_tokens - around_a_row for outcome in results[1])
    print(f"{len(texts)} rows of {own / len(texts):.1f} tokens, in {len(set(labels))} classes, on {options.model}")
    marks = {}
    for pack, outcomes in sorted(results.items()):
        usage, answers = sum((outcome.worth for outcome in outcomes), Usage()), [one.answer for one in outcomes]
        marks[pack] = [answer == label for answer, label in zip(answers, labels, strict=True)]
        found, by_chance = drift(labels, answers, options.pack)
        print(
            f"pack {pack}: {sum(marks[pack])} right, {usage.calls} calls, "
            f"{sum(outcome.was_asked_again for outcome in outcomes)} asked again. Times the rows' own tokens: "
            f"{usage.input_tokens / own:.2f} read, {usage.output_tokens / own:.2f} written, {usage.tokens / own:.2f} "
            f"in all. {found} wrong answers are a neighbour's label, against {by_chance:.1f} by chance."
        )
    print(f"McNemar's p for the difference in accuracy: {mcnemar_p(marks[1], marks[options.pack]):.2f}")


if __name__ == "__main__":
    main()
