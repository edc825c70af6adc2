"""LOTUS's semantic join on a small block of Abt-Buy, since it asks about every pair. `matching` runs the same block.

python benchmarks/matching_lotus.py FOLDER API_BASE API_KEY    # in an environment with lotus-ai
"""

import sys
from pathlib import Path

import pandas as pd


def block_for_lotus(folder):
    """The first eight held-out rows of one maker, and their partners."""
    abt, buy = (pd.read_csv(folder / name) for name in ("abt.csv", "buy.csv"))
    held_out = abt.sample(frac=1, random_state=0).iloc[:300]
    left = held_out[held_out.title.str.startswith("Sony") & held_out.unique_id.isin(buy.unique_id)].iloc[:8]
    return left, buy[buy.unique_id.isin(left.unique_id)].drop_duplicates("unique_id")


def main(folder, api_base, api_key):
    import lotus

    # The verdict opens a reply, so the rest need not be waited for.
    settings = {"api_base": api_base, "api_key": api_key, "max_tokens": 16, "max_batch_size": 1, "timeout": 900}
    lotus.settings.configure(lm=(model := lotus.models.LM("openai/3b", **settings)))
    left, right = block_for_lotus(Path(folder))
    ours = left[["unique_id", "title"]].set_axis(["abt_id", "abt"], axis=1)
    theirs = right[["unique_id", "title"]].set_axis(["buy_id", "buy"], axis=1)
    joined = ours.sem_join(theirs, "{abt:left} and {buy:right} are the same product")
    correct = (joined.abt_id == joined.buy_id).sum()
    print(f"{len(left) * len(right)} calls; {len(joined)} pairs joined, {correct} of them right, of {len(left)}")
    print(f"F1 {2 * correct / (len(joined) + len(left)):.3f}; {model.stats.physical_usage}")


if __name__ == "__main__":
    main(*sys.argv[1:])
