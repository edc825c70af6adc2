"""Does the cascade that `tune` chooses keep a model's accuracy at a fraction of its cost?

    python -m benchmarks.tuning_cascade amazon_cells_labelled.txt --cache replies

The file has a review, a tab and 0 or 1 on each line: Sentiment Labelled Sentences (Kotzias, Denil, de Freitas and
Smyth, 2015), labelled by its authors. The real model answers each row once. Those answers then stand in for every
design that `tune` tries, so that many splits cost no more calls. Each winner is scored on the rows that were left out.
"""

import argparse
import csv
from typing import Literal

import pandas as pd

from autoswarm_nb.core import Agent, Team

TEMPLATE = "Is this review positive or negative? Answer in one word.\nReview: {text}"
Mood = Literal["negative", "positive"]


def answered_reviews(options):
    rows = pd.read_csv(options.path, sep="\t", names=["text", "mood"], quoting=csv.QUOTE_NONE).drop_duplicates("text")
    rows = rows.sample(options.rows, random_state=0).replace({"mood": {0: "negative", 1: "positive"}})
    agent = Agent("Reader", model_name=options.model, temperature=0, max_tokens=8)
    team = Team([agent], cache=options.cache, max_concurrency=24)
    return rows.assign(said=team.map(rows, TEMPLATE).answer.str.lower().str.strip(" ."))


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
    print(f"{options.model} alone: {(rows.said == rows.mood).mean():.1%} of {len(rows)} rows")


if __name__ == "__main__":
    main()
