"""How often the intervals of `shares` hold the truth, in seeded trials with simulated models of known accuracy.

    python -m benchmarks.shares [--trials 200] [--first-seed 0]

Each trial makes a table with 2 to 8 classes, one of them rare, and some tickets filed several times. The model's
mistakes lean towards one class, repeat among duplicates, and are likelier where it is unsure. A person who is always
right checks some doubtful rows and then the random sample, in the order in which the widget offers them.
"""

import argparse
import os
import tempfile
from statistics import fmean

import numpy as np
import pandas as pd

from autoswarm_nb.core.checking.intervals import Group
from autoswarm_nb.core.checking.shares import estimate_shares
from autoswarm_nb.core.checking.sitting import Sitting
from autoswarm_nb.core.checking.table import ReviewTable

ACCURACIES = (0.6, 0.8, 0.9, 0.97)
RARE = "class 0"


def simulated(rng, seed, rows, accuracy):
    """A map's frame, and the true labels."""
    count = rng.integers(2, 9)
    names = np.array([f"class {number}" for number in range(count)])
    rare = rng.uniform(0.01, 0.04)
    truth = rng.choice(count, rows, p=[rare, *(1 - rare) * rng.dirichlet([2] * (count - 1))])
    is_wrong = rng.random(rows) > accuracy
    leaning = np.where(rng.random(rows) < 0.6, rng.integers(count), rng.integers(count, size=rows))
    guess = np.where(is_wrong, np.where(leaning == truth, (truth + 1) % count, leaning), truth)
    confidence = np.where(is_wrong, rng.beta(3, 3, rows), rng.beta(8, 1.5, rows))
    ticket = np.where(rng.random(rows) < 0.2, rng.integers(rows // 10, size=rows), np.arange(rows))
    columns = {
        "text": [f"Ticket {number} of trial {seed} at {accuracy}" for number in ticket],
        "label": names[guess[ticket]],
        "answered_by": "model",
        "confidence": confidence[ticket],
    }
    return pd.DataFrame(columns), names[truth[ticket]]


def trial(seed, rows=2000, accuracy=0.9):
    """A row of results for each class that the table has."""
    rng = np.random.default_rng([seed, round(100 * accuracy)])
    frame, truth = simulated(rng, seed, rows, accuracy)
    sitting = Sitting(ReviewTable(frame, "label"))
    for queue, count in (("doubtful", rng.choice([0, 20])), ("random", rng.choice([40, 100]))):
        if count:  # all but the last at once, for speed
            sitting.table.write({at: {"label": str(truth[at])} for at in sitting.waiting(queue)[: count - 1]})
            sitting.turn_to(queue)
            sitting.answer({"label": str(truth[sitting.position])})
    sitting.journal.path.unlink()
    estimates, sample = estimate_shares(frame, "label"), truth[frame["reviewed_as"] == "random"]
    results = []
    for label in sorted(set(truth)):
        true_share = np.mean(truth == label)
        share, low, high = estimates.loc[label] if label in estimates.index else (0, 0, 0)
        alone = Group(rows, len(sample), int(np.sum(sample == label)), 0, 0)
        results.append(
            {
                "is_rare": label == RARE,
                "held": low - 1e-9 <= true_share <= high + 1e-9,
                "width": high - low,
                "width alone": alone.bounds[1] - alone.bounds[0],
                "miss": abs(share - true_share),
                "miss alone": abs(alone.share - true_share),
                "miss of the count": abs(np.mean(frame["label"] == label) - true_share),
            }
        )
    return results


def summary(trials):
    results = [result for results in trials for result in results]

    def mean(name):
        return fmean(result[name] for result in results)

    return {
        "held": mean("held"),
        "held, rare class": fmean(result["held"] for result in results if result["is_rare"]),
        "width against the sample alone": mean("width") / mean("width alone"),
        "miss": mean("miss"),
        "miss of the sample alone": mean("miss alone"),
        "miss of the plain count": mean("miss of the count"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=200, help="in all, shared among the accuracies")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.trials // len(ACCURACIES))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AUTOSWARM_CACHE_DIR"] = folder
        trials = {f"{accuracy:.0%}": [trial(seed, accuracy=accuracy) for seed in seeds] for accuracy in ACCURACIES}
    trials["all"] = [results for some in trials.values() for results in some]
    print(pd.DataFrame({name: summary(some) for name, some in trials.items()}).round(3).to_string())


if __name__ == "__main__":
    main()
