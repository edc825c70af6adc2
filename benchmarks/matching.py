"""Matching on Abt-Buy (Köpcke, Thor and Rahm), and the cost of proposing candidates in large tables.

    python -m benchmarks.matching quality FOLDER [--model local/3b] [--cache DIR]    # FOLDER has abt.csv and buy.csv
    python -m benchmarks.matching scale [--rows 100000] [--meaning]

A seed splits Abt's rows. The first 300 are reported, and only the others were used to set the rules.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from autoswarm_nb import Agent, Team
from autoswarm_nb.core.matching.candidates import Candidates
from autoswarm_nb.core.matching.sides import Sides

from .matching_lotus import block_for_lotus

HELD_OUT, WITH_HALF_THE_PARTNERS = 300, 80
BASELINE_THRESHOLDS = [step / 20 for step in range(20)]


def cases(abt, buy):
    """Abt-Buy nearly always has a partner, so in the second case every other row loses its own."""
    some = abt.iloc[:WITH_HALF_THE_PARTNERS]
    return {"all of Buy": (abt, buy), "half have no partner": (some, buy[~buy.unique_id.isin(some.unique_id[::2])])}


def score(chosen, left, right):
    """`chosen` is a right label, or nothing, for each left row. Recall counts every labelled pair."""
    chosen = chosen.dropna()
    correct = (right.unique_id[chosen].to_numpy() == left.unique_id[chosen.index].to_numpy()).sum()
    pairs = len(left[["unique_id"]].merge(right[["unique_id"]]))
    return 2 * correct / (len(chosen) + pairs), correct / max(len(chosen), 1), correct / max(pairs, 1)


def by_letter_ngrams(left, right):
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)).fit([*left.title, *right.title])
    likeness = (vectorizer.transform(left.title) @ vectorizer.transform(right.title).T).toarray()
    return pd.Series(right.index[likeness.argmax(axis=1)], left.index), likeness.max(axis=1)


def quality(folder, model, cache):
    abt, buy = (pd.read_csv(folder / name) for name in ("abt.csv", "buy.csv"))
    abt = abt.sample(frac=1, random_state=0)
    teams = {"no model": Team([])}
    if model:
        matcher = Agent(agent_name="Matcher", system_prompt="You match records.", model_name=model, temperature=0)
        teams[model] = Team([matcher], name="model", cache=cache, max_concurrency=3)
    practice = cases(abt.iloc[HELD_OUT:], buy)
    for case, (left, right) in cases(abt.iloc[:HELD_OUT], buy).items():
        print(f"\n{case}: {len(left)} rows against {len(right)}")
        best, likeness = by_letter_ngrams(*practice[case])
        least = max(BASELINE_THRESHOLDS, key=lambda least: score(best[likeness >= least], *practice[case]))
        best, likeness = by_letter_ngrams(left, right)
        report("letter n-grams", score(best[likeness >= least], left, right))
        for name, team in teams.items():
            result = team.match(left.drop(columns="unique_id"), right.drop(columns="unique_id"))
            clear = result.right[result.answered_by == "words"]
            unclear = f"{len(result) - len(clear)} unclear, {result.error.notna().sum()} failed"
            precision = f"{score(clear, left, right)[1]:.3f} of {clear.notna().sum()} clear matches are right"
            report(name, score(result.right, left, right), f"{unclear}; {precision}")
    left, right = (side.drop(columns=["description", "price"]) for side in block_for_lotus(folder))
    for name, team in teams.items():
        result = team.match(left.title, right.title)
        unclear = (result.answered_by != "words").sum()
        report(name, score(result.right, left, right), f"{unclear} unclear, on the block of matching_lotus")


def report(name, figures, remark=""):
    print("{:16} F1 {:.3f}  precision {:.3f}  recall {:.3f}  {}".format(name, *figures, remark), flush=True)


def made_up_tables(rows):
    """Products, and the same in another order with a word dropped, a typo and the code spelt otherwise."""
    rng = random.Random(0)
    syllables = [first + second for first in "bcdfghklmnprstvz" for second in "aeiou"]
    words = ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(5_000)]
    weights = [1 / rank for rank in range(10, len(words) + 10)]
    drawn, left, right = iter(rng.choices(words, weights, k=6 * rows)), [], []
    for _ in range(rows):
        name = [next(drawn) for _ in range(6)]
        letters, number = "".join(rng.choices("ABCDEFGHKLMNPRSTX", k=2)), rng.randint(100, 9999)
        left.append(f"{' '.join(name)} {letters}-{number}")
        code = f"{letters}{number}" if rng.random() < 0.7 else ""
        right.append(f"{name[0]} {code} {name[1][:-1]} {' '.join(name[2:5])}")
    return pd.DataFrame({"title": left}), pd.DataFrame({"title": right}).sample(frac=1, random_state=0)


def propose(rows, by_meaning):
    left, right = made_up_tables(rows)
    began = time.process_time()
    candidates = Candidates(sides := Sides(left, right, None))
    proposed = {position: candidates.by_letters(position) for position in candidates.lefts}
    if by_meaning:
        candidates.by_meaning(list(proposed), None)
    seconds = time.process_time() - began
    found = sum(any(sides.right.labels[one.position] == at for one in some) for at, some in proposed.items())
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"rows": rows, "seconds": round(seconds, 1), "MB": round(megabytes), "found": found / rows}))


def scale(rows, by_meaning):
    """Each size has a process of its own, so that its peak memory is its own."""
    runs = []
    for size in (rows // 10, rows):
        command = [sys.executable, "-m", __spec__.name, "propose", "--rows", str(size), *["--meaning"][:by_meaning]]
        runs.append(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))
        print(runs[-1], flush=True)
    print(f"Ten times the rows take {runs[1]['seconds'] / runs[0]['seconds']:.1f} times the CPU time.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["quality", "scale", "propose"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--model")
    parser.add_argument("--cache")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--meaning", action="store_true", help="also embed every row, as a team with agents may")
    given = parser.parse_args()
    if given.what == "quality":
        quality(given.folder, given.model, given.cache)
    else:
        (scale if given.what == "scale" else propose)(given.rows, given.meaning)
