"""Texts that are the same but for a number, a greeting or a word or two."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .words import WordIndex, words_of

_LIKENESSES = (0.7, 0.85, 0.99)
"""From which likeness of their words two texts are joined. A group that is too large is divided at the next."""
_NEIGHBOURS = 8
_FEWEST_WORDS = 3
"""Shorter texts are alike by chance."""
_LARGEST_GROUP, _LARGEST_SHARE = 12, 0.05
"""More texts than both of these are no copies of one another but a pattern, which new texts will follow too."""
_DIGIT, _SERIAL = re.compile(r"\d"), re.compile(r"\d{3}")


def without_serials(text: str) -> list[str]:
    return [word for word in words_of(text) if not _SERIAL.search(word)]


def near_duplicates(texts: Sequence[str]) -> list[list[int]]:
    """The texts' positions in groups, most of them groups of one. No model is used, so it is the same offline."""
    copies: dict[str, list[int]] = {}
    alone = []
    for position, text in enumerate(texts):
        words = [word for word in words_of(text) if not _DIGIT.search(word)]
        if len(words) >= _FEWEST_WORDS:
            copies.setdefault(" ".join(words), []).append(position)
        else:
            alone.append([position])
    index = WordIndex(list(copies))
    links = [
        (first, second, likeness)
        for first, text in enumerate(copies)
        for second, likeness in index.ranked(text, _NEIGHBOURS)
        if likeness >= _LIKENESSES[0]
    ]
    members, most = list(copies.values()), max(_LARGEST_GROUP, _LARGEST_SHARE * len(texts))
    groups, undecided = [], set(range(len(members)))
    for least in _LIKENESSES:
        for joined in _components(undecided, [(first, second) for first, second, like in links if like >= least]):
            positions = sorted(position for number in joined for position in members[number])
            if len(positions) <= most:
                groups.append(positions)
                undecided -= joined
    alone += [[position] for number in undecided for position in members[number]]
    return sorted([*groups, *alone])


def _components(nodes: set[int], links: Sequence[tuple[int, int]]) -> list[set[int]]:
    import networkx as nx

    graph: nx.Graph[int] = nx.Graph(link for link in links if nodes.issuperset(link))
    graph.add_nodes_from(nodes)
    return list(nx.connected_components(graph))
