"""Does `tune` choose well, and does its interval hold the truth? Seeded trials with simulated models.

    python -m benchmarks.tuning_trials banking77_fit.csv banking77_test.csv --trials 200

Each trial pools the files' categories at random into 2 to 5 classes, and labels 80 to 200 rows. In turn the classes are
even, one has about 4% of the rows, or each labelled row is filed twice more under another number. The model is right
on 50% to 97% of rows, and examples and new rules each move that by a random amount. The embeddings are real.

On fresh rows the winner is set against the best candidate that was tried, cascades included, each with every label.
With a rare class, the score is the mean of accuracy and mean recall. The baseline is the starting team.
"""

import argparse
import contextlib
import hashlib
import io
import random
from itertools import product
from typing import Literal
from unittest import mock

import numpy as np
import pandas as pd

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.evaluation.candidates import Candidates
from autoswarm_nb.core.evaluation.search import Search
from benchmarks.simulated_labeller import Labeller

KINDS = ("even", "rare", "near-duplicates")
FRESH_ROWS = 500


def drawn_rows(pool, chance, kind):
    categories = sorted(set(pool.category))
    chance.shuffle(categories)
    names = ["north", "south", "east", "west", "centre"][: chance.randint(2, 5)]
    common = names[1:] if kind == "rare" else names
    label_of = {category: common[number % len(common)] for number, category in enumerate(categories)}
    label_of |= dict.fromkeys(categories[:3], names[0]) if kind == "rare" else {}
    rows = pool.assign(label=pool.category.map(label_of)).sample(frac=1, random_state=chance.randrange(2**32))
    labelled, fresh = rows[: chance.choice([80, 130, 200])], rows[-FRESH_ROWS:]
    if kind == "near-duplicates":
        numbered = [labelled.text + " (#" + (labelled.index + start).astype(str) + ")" for start in (10_000, 50_000)]
        labelled = pd.concat([labelled, *(labelled.assign(text=texts) for texts in numbered)])
    return labelled, fresh, names, dict(zip(rows.text, rows.label, strict=True))


def draw(*key):
    """A number from 0 to 1 that is always the same for one key."""
    return int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=4).digest()) / 2**32


def simulated_answers(chance, truth, names):
    base, for_examples, for_rules = chance.uniform(0.5, 0.97), chance.uniform(-0.1, 0.2), chance.uniform(-0.1, 0.1)
    seed = chance.random()

    def answer(text, has_examples, has_rules):
        text, prompt = text.partition(" (#")[0], (has_examples, has_rules)
        shared, own, which, wrong = (draw(seed, text, *more) for more in [(), *product([prompt], "abc")])
        difficulty = shared if which < 0.7 else own  # prompts agree on most rows as to which are hard
        if difficulty < min(base + has_examples * for_examples + has_rules * for_rules, 0.99):
            return truth[text]
        return [name for name in names if name != truth[text]][int(wrong * (len(names) - 1))]

    return answer


def trial(pool, seed):
    chance, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    labelled, fresh, names, truth = drawn_rows(pool, chance, kind)
    answer, schema = simulated_answers(chance, truth, names), Literal[tuple(names)]
    labels = fresh.label.to_numpy()
    weights = np.full(len(fresh), 1 / len(fresh))
    if kind == "rare":
        weights = (weights + 1 / fresh.groupby("label").label.transform("size").to_numpy() / len(set(labels))) / 2

    labeller, tasks = Labeller(answer), list(fresh.text)

    def marks(team):
        return np.array([outcome.answer for outcome in labeller.outcomes(team, tasks)]) == labels

    with labeller.in_place_of_models(), contextlib.redirect_stderr(io.StringIO()):
        with watched(Search, "winner") as choice, watched(Candidates, "with_every_label") as finish:
            result = Team([Agent()]).tune(labelled, "{text}", expected="label", schema=schema)
        [search], (candidates, _, every_row) = choice.call_args.args, finish.call_args.args
        scores = {c.name: weights @ marks(candidates.with_every_label(c.team, every_row)) for c in search.tried}
        best = max(scores.values())
        winner, start = marks(result.team), marks(search.start.team)
    low, high = result.scores[0].interval
    return {
        "kind": kind,
        "labelled": labelled.index.nunique(),
        "within 5 points": best - weights @ winner <= 0.05,
        "interval holds": low <= winner.mean() <= high,
        "truth above it": winner.mean() > high,
        "points behind": round(100 * (best - weights @ winner), 1),
        "baseline within 5": best - weights @ start <= 0.05,
        "winner": result.scores[0].name,
        "best": max(scores, key=scores.get),
    }


def watched(owner, method):
    """Notes the arguments with which a method is called, and lets it work as usual."""
    return mock.patch.object(owner, method, autospec=True, side_effect=getattr(owner, method))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", help="files with the columns text and category")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    pool = pd.concat(map(pd.read_csv, options.paths), ignore_index=True)
    pool = pool.assign(text=pool.text.str.split().str.join(" ")).drop_duplicates("text")
    trials = []
    for seed in range(options.first_seed, options.first_seed + options.trials):
        trials.append(trial(pool, seed))
        print(seed, *trials[-1].values(), sep="\t", flush=True)
    found = pd.DataFrame(trials).drop(columns=["winner", "best"])
    for by in ("kind", "labelled", lambda _: "all"):
        print(found.set_index(["kind", "labelled"]).groupby(by).mean().round(3).to_string())


if __name__ == "__main__":
    main()
