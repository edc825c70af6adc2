"""Does an auto-designed team label support tickets better than one agent?

    python benchmarks/compare_tickets.py tickets.csv --model local/360m --rows 60

The file needs the columns `text` and `category`. The figures in the docs come from a sample of the BANKING77 test
split (PolyAI; Casanueva, Temčinas, Gerz, Henderson and Vulić, 2020; CC BY 4.0), labelled by its authors.
"""

import argparse
from typing import Literal

import pandas as pd
from pydantic import create_model

from autoswarm_nb.core import AutoSwarmBuilder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path")
    parser.add_argument("--model", default="local/360m")
    parser.add_argument("--rows", type=int, default=60, help="split evenly among the categories")
    parser.add_argument("--cache", help="a directory of replies, to resume from")
    options = parser.parse_args()

    tickets = pd.read_csv(options.path)
    categories = sorted(tickets.category.unique())
    rows = tickets.groupby("category").head(options.rows // len(categories))
    label = create_model("Label", category=Literal[tuple(categories)])
    listed = ", ".join(categories)

    builder = AutoSwarmBuilder(model_name=options.model, cache=options.cache)
    team = builder.design(f"Label a bank customer's support message with one category: {listed}.")
    print(team, flush=True)
    template = f"Which category fits this bank customer's message? Categories: {listed}.\nMessage: {{text}}"
    print(team.compare(rows, template, expected="category", schema=label))


if __name__ == "__main__":
    main()
