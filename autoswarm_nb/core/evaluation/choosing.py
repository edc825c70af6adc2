"""Whether the test upholds the search's winner, and which finalist takes its place if not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .evaluate import Contender
from .search import Search

_SIGNIFICANT = 0.05
_WIDE_GAP = 0.03
_LASTING_GAP = 0.02


def upheld(winner: Contender, finalists: Iterable[Contender], search: Search, tested: Sequence[int]) -> Contender:
    if not tested or search.passes_the_test(winner, tested):
        return winner
    able = list(filter(search.can_win, finalists))
    if not (rivals := [rival for rival in able if _refutes(rival, winner, search, tested)]):
        return winner
    # A rival that left the search early refutes more easily than its equals, so a cheaper one of those goes first.
    best = max(search.merit.of(rival, tested) for rival in rivals)
    as_good = [rival for rival in able if search.merit.of(rival, tested) >= best]
    good_enough = [rival for rival in rivals if search.passes_the_test(rival, tested)]
    return min([*good_enough, *as_good], key=lambda rival: search.cost(rival, tested))


def _refutes(rival: Contender, winner: Contender, search: Search, tested: Sequence[int]) -> bool:
    """Whether it was clearly better on the test, or better there and still ahead when the search's rows count."""
    merit = search.merit
    gap = merit.of(rival, tested) - merit.of(winner, tested)
    if gap <= 0:
        return False
    if not search.can_win(winner) or merit.p(rival.marks(tested), winner.marks(tested), tested) < _SIGNIFICANT:
        return True
    shared = [position for position in winner.rows if position in rival.rows]
    is_ahead = merit.of(rival, shared) - merit.of(winner, shared) > _LASTING_GAP
    return is_ahead and (gap > _WIDE_GAP or search.passes_the_test(rival, tested))
