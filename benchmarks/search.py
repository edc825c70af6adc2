"""How often a search puts the right page first, on XQuAD: 240 paragraphs, with questions that people wrote.

    python -m benchmarks.search XQUAD_FOLDER [LANGUAGE ...] [--words-only]

A language such as `en:ru` asks in the first and searches the second. The baseline is BM25 on the starts of words.
"""

import argparse
import json
import os
from pathlib import Path

from autoswarm_nb.core.data.documents import PageRef
from autoswarm_nb.core.data.search import PageIndex
from autoswarm_nb.core.editions.unnumbered_search import OldIndex

EVERY_NTH_QUESTION = 4
WHOLE_PAGE = 10_000


def paragraphs(folder, language):
    articles = json.loads((folder / f"xquad.{language}.json").read_text("utf-8"))["data"]
    return [paragraph for article in articles for paragraph in article["paragraphs"]]


def share_first(search, questions):
    firsts = [[ref.number for ref, _ in search(question)] == [page] for question, page in questions]
    return f"{sum(firsts) / len(firsts):.0%}"


def measure(folder, languages, *, words_only):
    asked, _, searched = languages.partition(":")
    texts = (paragraph["context"] for paragraph in paragraphs(folder, searched or asked))
    pages = {PageRef("-", "p.", number): text for number, text in enumerate(texts)}
    questions = [
        (pair["question"], number) for number, one in enumerate(paragraphs(folder, asked)) for pair in one["qas"]
    ][::EVERY_NTH_QUESTION]
    old, index = OldIndex(pages), PageIndex(pages)
    shares = [share_first(lambda question: old.search(question, 1, WHOLE_PAGE), questions)]
    for embeddings in ["off"] if words_only else ["off", "on"]:
        os.environ["AUTOSWARM_EMBEDDINGS"] = embeddings
        shares.append(share_first(lambda question: index.search(question, 1, WHOLE_PAGE).passages, questions))
    print(f"| {languages} | {len(questions)} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("languages", nargs="*", default=["en", "ru", "ar", "zh", "en:ru"])
    parser.add_argument("--words-only", action="store_true")
    arguments = parser.parse_args()
    print("| Language | Questions | Baseline | Words | Words and meaning |\n|---|---|---|---|---|")
    for languages in arguments.languages:
        measure(arguments.folder, languages, words_only=arguments.words_only)
