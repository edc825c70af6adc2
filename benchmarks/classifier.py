"""How well, and how fast, do labelled rows alone label others, with no language model?

    python -m benchmarks.classifier banking77_fit.csv banking77_test.csv

Both files need the columns `text` and `category`. The speed is that of a whole `map`, after a first one has fitted.
"""

import argparse
import time

import pandas as pd

from autoswarm_nb.core import Team


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fit")
    parser.add_argument("test")
    options = parser.parse_args()
    fit, test = pd.read_csv(options.fit), pd.read_csv(options.test)
    examples = [{"task": row.text, "answer": row.category} for row in fit.itertuples()]
    for name, matched_by in (("By meaning (the default)", None), ("By words", "words")):
        team = Team([], examples=examples)
        team.matched_by = matched_by
        began = time.perf_counter()
        team.map(["Hello"], "{text}")
        fitted, cpu = time.perf_counter(), time.process_time()
        frame = team.map(test, "{text}")
        seconds, cpu = time.perf_counter() - fitted, time.process_time() - cpu
        right = frame.answer == test.category
        surer = right[frame.confidence.rank(method="first") > len(test) / 2]
        print(
            f"{name}: {right.mean():.1%} of {len(test):,} rows, and {surer.mean():.1%} of the surer half. "
            f"{fitted - began:.1f} s to fit, then {len(test) / seconds:,.0f} rows a second "
            f"({len(test) / cpu:,.0f} a second of CPU)."
        )


if __name__ == "__main__":
    main()
