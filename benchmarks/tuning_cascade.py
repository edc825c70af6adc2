"""Does the cascade that `tune` chooses keep a model's accuracy at a fraction of its cost?

    python -m benchmarks.tuning_cascade amazon_cells_labelled.txt --cache replies

The file has a review, a tab and 0 or 1 on each line: Sentiment Labelled Sentences (Kotzias, Denil, de Freitas and
Smyth, 2015), labelled by its authors. The real model answers each row once. Those answers then stand in for every
design that `tune` tries, so that many splits cost no more calls. Each winner is scored on the rows that were left out.
"""

import argparse
import contextlib
import csv
import io
from statistics import fmean
from typing import Literal

import pandas as pd

from autoswarm_nb.core import Agent, Team
from benchmarks.simulated_labeller import Labeller

TEMPLATE = "Is this review positive or negative? Answer in one word.\nReview: {text}"
Mood = Literal["negative", "positive"]


def answered_reviews(options):
    rows = pd.read_csv(options.path, sep="\t", names=["text", "mood"], quoting=csv.QUOTE_NONE).drop_duplicates("text")
    rows = rows.sample(options.rows, random_state=0).replace({"mood": {0: "negative", 1: "positive"}})
    agent = Agent("Reader", model_name=options.model, temperature=0, max_tokens=8)
    team = Team([agent], cache=options.cache)
    return rows.assign(said=team.map(rows, TEMPLATE).answer.str.lower().str.strip(" ."))


def one_split(rows, labelled, seed):
    rows = rows.sample(frac=1, random_state=seed)
    known, fresh = rows[:labelled], rows[labelled:]
    said = dict(zip(rows.text, rows.said, strict=True))
    labeller = Labeller(lambda text, has_examples, has_rules: said[text])
    with labeller.in_place_of_models(), contextlib.redirect_stderr(io.StringIO()):
        result = Team([Agent()]).tune(known, "{text}", expected="mood", schema=Mood)
        classifier = Team([], examples=[{"task": row.text, "answer": row.mood} for row in known.itertuples()])
        tuned, free = (labeller.outcomes(team, list(fresh.text)) for team in (result.team, classifier))
    return {
        "winner": result.scores[0].name,
        "tuned": fmean(fresh.mood == [outcome.answer for outcome in tuned]),
        "model alone": fmean(fresh.mood == fresh.said),
        "classifier alone": fmean(fresh.mood == [outcome.answer for outcome in free]),
        "calls a row": fmean(outcome.usage.calls for outcome in tuned),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path")
    parser.add_argument("--model", default="local/3b")
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--labelled", type=int, default=200)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--cache", help="a directory of replies, to resume from")
    options = parser.parse_args()
    rows = answered_reviews(options)
    found = pd.DataFrame([one_split(rows, options.labelled, seed) for seed in range(options.splits)])
    print(found.round(3).to_string(), found.drop(columns="winner").mean().round(3).to_string(), sep="\n\nMeans:\n")


if __name__ == "__main__":
    main()
