"""Texts in groups by nearness, with no model. Nothing is random, so the same texts give the same prompts."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..data.nearness.index import nearest_vectors
from ..data.nearness.vectors import Vectors

Numbers = NDArray[np.intp]

NO_GROUP = -1

_SAMPLED, _LEAST_COVERED = 1_500, 500
"""A large table is stood for by a fair sample, and by the texts least like any in it, where small themes are."""
_CENTRING = 0.7
"""How much of what all texts share is taken out. Without the rest, texts that are all alike would look unrelated."""
_NEIGHBOURS = 5
_ALIKE = 0.6
"""Groups are joined down to this likeness. It errs towards too many groups, since the model can only merge them."""
_NEAR = 0.25
"""A text less like its nearest group than this belongs to none."""


def centred(vectors: Vectors) -> Vectors:
    """The vectors with less of what they share, such as the trade that every comment is about."""
    return unit(vectors - _CENTRING * vectors.mean(axis=0, dtype=np.float64).astype(np.float32))


def unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.maximum(lengths, np.float32(1e-9))).astype(np.float32, copy=False)


def group(vectors: Vectors, rows: Numbers, *, least: int, most: int) -> list[Numbers]:
    """The positions of each group's texts. `rows` says how many rows have each text, and the texts come shuffled.

    There are at most `most` groups, and at least `least` if the texts allow. A stray text is in none.
    """
    commonest = np.argsort(-rows, kind="stable")[:most]
    chosen = np.union1d(_representatives(vectors), commonest)
    stands_for = np.bincount(nearest_vectors(vectors, vectors[chosen], 1)[0][:, 0], rows, len(chosen))
    # Blending each text with its neighbours evens out the chance wording of short texts. Its copies count too, so
    # that a text which many rows repeat is not taken for a stray member of the nearest group.
    neighbours, _ = nearest_vectors(vectors[chosen], vectors, 1 + min(_NEIGHBOURS, len(vectors) // 20))
    blended = unit(vectors[neighbours].sum(axis=1) + (rows[chosen, None] - 1) * vectors[chosen])
    fewest = _fewest_rows(int(rows.sum()))

    kept = np.arange(len(chosen))
    for labels, next_likeness in _joinings(blended):
        large = np.flatnonzero(np.bincount(labels, stands_for) >= fewest)
        had = np.count_nonzero(np.bincount(kept, stands_for) >= fewest)
        if len(large) < had <= least and 2 * stands_for[np.isin(labels, large)].sum() > rows.sum():
            break
        kept = labels
        if next_likeness < _ALIKE and 0 < len(large) <= most:
            break

    large = np.flatnonzero(np.bincount(kept, stands_for) >= fewest)
    centres = unit(np.array([vectors[chosen[kept == label]].sum(axis=0) for label in large]))
    nearest, likeness = nearest_vectors(vectors, centres, 1)
    homes = np.where(likeness[:, 0] >= _NEAR, nearest[:, 0], NO_GROUP)
    return [members for number in range(len(centres)) if len(members := np.flatnonzero(homes == number))]


def centre_of(vectors: Vectors, members: Numbers) -> Vectors:
    return unit(vectors[members].sum(axis=0))


def typical(vectors: Vectors, members: Numbers, count: int) -> Numbers:
    """Some of a group's texts, from the most central outwards. They are spread out, and leave out its fringe."""
    likeness = (vectors[members].astype(np.float64) @ centre_of(vectors, members)).round(4)
    ranked = members[np.argsort(-likeness, kind="stable")]
    core = ranked[: max(count, len(ranked) * 3 // 4)]
    spread: Numbers = core[np.unique(np.linspace(0, len(core) - 1, count).astype(int))]
    return spread


def outsiders(vectors: Vectors, groups: list[Numbers], number: int, count: int) -> list[int]:
    """The most central text of each of the groups nearest to this one."""
    centres = np.array([centre_of(vectors, members) for members in groups])
    nearest, _ = nearest_vectors(centres[[number]], centres, min(count + 1, len(groups)))
    return [int(typical(vectors, groups[other], 1)[0]) for other in nearest[0] if other != number][:count]


def _fewest_rows(total: int) -> int:
    """The rows that make a theme: three or one in a thousand, and fewer in a table of a few rows."""
    return max(min(3, 1 + total // 15), total // 1_000)


def _representatives(vectors: Vectors) -> Numbers:
    if len(vectors) <= _SAMPLED + _LEAST_COVERED:
        return np.arange(len(vectors))
    _, likeness = nearest_vectors(vectors[_SAMPLED:], vectors[:_SAMPLED], 1)
    least_covered = _SAMPLED + np.argsort(likeness[:, 0], kind="stable")[:_LEAST_COVERED]
    return np.concatenate([np.arange(_SAMPLED), least_covered])


def _joinings(vectors: Vectors) -> Iterator[tuple[Numbers, float]]:
    """Average linkage, a step at a time: each vector's group, and the likeness of the two groups that join next."""
    exact = vectors.astype(np.float64)
    likeness = (exact @ exact.T).round(4)  # so that another machine's last digits break no tie
    np.fill_diagonal(likeness, -np.inf)
    labels, sizes = np.arange(len(vectors)), np.ones(len(vectors))
    partners = likeness.argmax(axis=1)
    for _ in range(len(vectors) - 1):
        first = int(likeness[np.arange(len(vectors)), partners].argmax())
        second = int(partners[first])
        yield labels, float(likeness[first, second])
        average = np.average(likeness[[first, second]], axis=0, weights=sizes[[first, second]])
        likeness[first] = likeness[:, first] = average
        likeness[second] = likeness[:, second] = -np.inf
        sizes[first] += sizes[second]
        labels = np.where(labels == second, first, labels)
        stale = (sizes > 0) & ((partners == first) | (partners == second))
        stale[first], sizes[second] = True, 0
        partners[stale] = likeness[stale].argmax(axis=1)
    yield labels, -np.inf
