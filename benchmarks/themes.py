"""Do the themes recover classes whose labels were withheld, and do the tags agree with those labels?

    python -m benchmarks.themes banking77_fit.csv banking77_test.csv --tagged 8

The files need the columns `text` and `category`. It draws 12 classes, finds the themes of all their rows, and tags a
sample of each class. A row's first tag is its group, and the rows with none form one more. A class is recovered if
some theme has over half of the class's rows, and over half of that theme's rows are of the class. The baseline is
k-means on the same embeddings, which is told the number of classes. It needs scikit-learn.

The published figure is for the only 12 classes that no development used, given as `--classes`: card_not_working
card_swallowed cash_withdrawal_not_recognised change_pin compromised_card declined_transfer
direct_debit_payment_not_recognised lost_or_stolen_phone pending_top_up transfer_timing unable_to_verify_identity
verify_my_identity.
"""

import argparse
import random

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.data.nearness.language import encoder_for
from autoswarm_nb.core.data.nearness.vectors import embed
from autoswarm_nb.core.themes import find

TEMPLATE = "What does the customer want help with?\n{text}"
CLASSES = 12
NO_THEME = "(none)"


def scores(labels, groups):
    table = pd.crosstab(list(labels), list(groups), rownames=["class"], colnames=["group"])
    is_most = table.gt(table.sum(axis=1) / 2, axis=0) & table.gt(table.sum() / 2)
    recovered = is_most.drop(columns=NO_THEME, errors="ignore").any(axis=1).sum()
    return {
        "recovered": recovered,
        "ARI": adjusted_rand_score(labels, groups),
        "NMI": normalized_mutual_info_score(labels, groups),
    }


def themes_and_groups(team, rows):
    """The frame of themes, and the theme that each text is counted for in its column `rows`."""
    groups, framed = {}, find.frame_of

    def noting_groups(search):
        groups.update({search.texts.texts[at]: theme.name for theme in search.themes for at in theme.members})
        return framed(search)

    find.frame_of = noting_groups
    return team.themes(rows, TEMPLATE), groups


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--model", default="local/3b")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--classes", nargs=CLASSES, help="in place of a draw")
    parser.add_argument("--tagged", type=int, default=10, help="how many rows of each class to tag")
    parser.add_argument("--cache", default=True)
    options = parser.parse_args()
    every = pd.concat(map(pd.read_csv, options.files), ignore_index=True)
    classes = options.classes or random.Random(options.seed).sample(sorted(set(every.category)), CLASSES)
    rows = every[every.category.isin(classes)].reset_index(drop=True)
    sample = rows.groupby("category").sample(options.tagged, random_state=options.seed)

    team = Team([Agent("Tagger", model_name=options.model, temperature=0)], cache=options.cache)
    themes, groups = themes_and_groups(team, rows[["text"]])
    print(f"{len(themes)} themes in {len(rows)} rows of: {', '.join(sorted(classes))}")
    print(themes[["theme", "definition", "rows"]].to_string(), flush=True)
    nearest = rows.text.map(groups).fillna(NO_THEME)
    vectors = embed(list(rows.text), encoder_for(list(rows.text)))
    k_means = [KMeans(CLASSES, n_init=10, random_state=seed).fit_predict(vectors) for seed in range(10)]

    def report(chosen, **others):
        baseline = pd.DataFrame(scores(chosen.category, found[chosen.index]) for found in k_means).mean()
        results = {"k-means, mean of 10 seeds": baseline, "By nearness": scores(chosen.category, nearest[chosen.index])}
        print(f"\nOn {len(chosen)} rows:\n{pd.DataFrame(results | others).T.round(3)}", flush=True)

    report(rows)
    tags = team.map(sample[["text"]], TEMPLATE, schema=themes).themes
    first = [some[0] if some else NO_THEME for some in tags]
    report(sample, **{"First tag": scores(sample.category, first)})
    print(f"Rows by their number of tags: {tags.str.len().value_counts(dropna=False).to_dict()}")
    print(pd.Series(first, sample.category, name="first tag").groupby("category").value_counts().to_string())


if __name__ == "__main__":
    main()
