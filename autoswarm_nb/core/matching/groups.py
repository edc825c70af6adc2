"""Rows that stand for several: equal ones, and the duplicates that make a group."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..base.figures import first_few
from .candidates import Candidates
from .sides import Sides
from .verdicts import GUESS, IN_DOUBT, WORDS, Verdict

_MEMBERS_CHECKED = 30


def with_ties(verdicts: Mapping[int, Verdict], candidates: Candidates, sides: Sides) -> dict[int, Verdict]:
    """For two tables. Equal left rows share a verdict, and of equal right rows the first is given, saying so."""
    every: dict[int, Verdict] = {}
    for position, verdict in verdicts.items():
        if verdict.is_match and verdict.other is not None and len(ties := candidates.rights[verdict.other]) > 1:
            names = first_few(map(sides.right.name_of, ties[:3]), 3) + (" and more" if ties[3:] else "")
            reason = f"{verdict.reason} It is the first of {len(ties):,} equal rows: {names}."
            verdict = replace(verdict, reason=reason, confidence=(verdict.confidence or 0) / len(ties))
        every |= dict.fromkeys(candidates.lefts[position], verdict)
    return every


def in_groups(verdicts: Mapping[int, Verdict], candidates: Candidates, sides: Sides) -> dict[int, Verdict]:
    """For one table. Each duplicate names the first row of its group, which it joins only if it suits all of them."""
    every: dict[int, Verdict] = {}
    groups: dict[int, list[int]] = {}
    for position, verdict in sorted(verdicts.items()):
        group = [position]
        if verdict.is_match and (partner := verdict.other) is not None:
            if objection := _objection(position, partner, groups[partner], candidates, sides):
                doubt = min(1 - (verdict.confidence or 0), IN_DOUBT)
                answered_by = GUESS if verdict.answered_by == WORDS else verdict.answered_by
                verdict = Verdict(partner, False, doubt, answered_by, objection)
            else:
                group = groups[partner]
                group.append(position)
                if partner != group[0]:
                    verdict = _through(verdict, every[partner], sides.left.name_of(partner))
        groups[position], every[position] = group, verdict
        if copies := candidates.lefts[position][1:]:
            every |= dict.fromkeys(copies, verdict if verdict.is_match else _as_a_copy(position, candidates))
    return every


def _through(verdict: Verdict, link: Verdict, partner: str) -> Verdict:
    """A row is no surer to be the first of its group than its partner is, whose verdict is `link`."""
    confidence = min(verdict.confidence or 0, link.confidence or 0)
    answered_by = link.answered_by if verdict.answered_by == WORDS else verdict.answered_by
    return Verdict(link.other, True, confidence, answered_by, f"Through row {partner}. {verdict.reason}")


def _as_a_copy(position: int, candidates: Candidates) -> Verdict:
    if candidates.evidence(position, position).plain_reason:
        return Verdict(position, True, 0.99, WORDS, "The same words.")
    return Verdict(position, True, IN_DOUBT, GUESS, "The same words, but few, and some cells are empty in both.")


def _objection(position: int, partner: int, group: Sequence[int], candidates: Candidates, sides: Sides) -> str:
    """A conflict with a member, of a kind that was accepted neither with the partner nor between those two."""
    for member in group[:_MEMBERS_CHECKED]:
        if member == partner:
            continue
        direct = candidates.evidence(position, member)
        if not (direct.conflicts or direct.is_contradicted):
            continue
        links = candidates.evidence(position, partner), candidates.evidence(partner, member)
        is_new = any(all(field not in link.conflicts for link in links) for field in direct.conflicts)
        is_worse = direct.is_contradicted and not any(link.is_contradicted for link in links)
        if direct.is_ruled_out or is_new or is_worse:
            name = sides.left.name_of
            apart = direct.difference or "another code"
            return f"Like row {name(partner)}, but not like row {name(member)} of that group: {apart}."
    return ""
