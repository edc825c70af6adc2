"""What choosing examples by words adds to a row, and whether a map with them stays linear.

python -m benchmarks.examples_speed
"""

import random
import time

from autoswarm_nb.core import Agent, Team
from autoswarm_nb.core.teams.lookup import Lookup
from autoswarm_nb.testing import FakeModel

TEMPLATE = "Which team should handle this ticket? {text}"
WORDS = [f"{random.Random(rank).getrandbits(32):x}" for rank in range(20_000)]


def texts(count, seed):
    """Of 8 to 40 words, which are as unevenly common as a language's."""
    chance, total, cumulative = random.Random(seed), 0, []
    for rank in range(1, len(WORDS) + 1):
        cumulative.append(total := total + 1 / rank)
    return [" ".join(chance.choices(WORDS, cum_weights=cumulative, k=chance.randint(8, 40))) for _ in range(count)]


def cpu_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def main():
    examples = [
        {"task": TEMPLATE.format(text=text), "answer": f"team {n % 9}"} for n, text in enumerate(texts(10_000, 0))
    ]
    print(f"Indexing 10,000 examples: {cpu_seconds(lambda: Lookup(examples, 'words').opinions(['a'])):.2f} s")
    index, tasks = Lookup(examples, "words"), [TEMPLATE.format(text=text) for text in texts(2_000, 1)]
    print(f"Choosing: {cpu_seconds(lambda: index.opinions(tasks)) / 2:.3f} ms a row")
    with_examples = Team([Agent()], examples=examples)
    with_examples.matched_by = "words"
    with FakeModel(lambda request: "team 1"):
        Team([Agent()]).map(["warm"], TEMPLATE)
        for count in (1_000, 10_000):
            rows = texts(count, 2)
            plain, shown = (
                1000 * cpu_seconds(lambda team=team, rows=rows: team.map(rows, TEMPLATE)) / count
                for team in (Team([Agent()]), with_examples)
            )
            print(f"A map of {count:,} rows: {plain:.2f} ms a row without examples, {shown:.2f} with them")


if __name__ == "__main__":
    main()
