"""MajorityVoting: short answers, counted in code."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import create_model

from ..briefing import Turn
from .ballots import normalised, short_answer, typed_key
from .graphs import added, layered, looping, members
from .registry import register_architecture
from .roster import one_of, replies

if TYPE_CHECKING:
    from ..stage import Stage

_VOTE = (
    "Give a short answer: a word, a number or a phrase. "
    'If you need to reason first, put the answer alone on the last line, after "Answer:".'
)
_JUDGE = "You settle tied votes by working out which answer is right."


@register_architecture(
    "MajorityVoting",
    title="A majority vote",
    when="one short checkable answer, such as a label or number; 3 or 5 voters",
    calls=lambda team: (votes := team.max_loops * replies(team.agents), votes + 1),
    graph=lambda team: layered(
        members(team.agents, "votes"), added(team, "Judge", "only on a tie"), repeat=looping(team, 0, 0, "votes each")
    ),
    loops="independent votes from each agent",
    formula="Ln, and 1 more on a tie",
    path="1 or 2",
)
async def voting(stage: Stage) -> Turn:
    """Agents answer alone, and the commonest answer wins. An added judge chooses only among tied answers."""
    voters = list(stage.agents) * stage.max_loops
    instruction = "" if stage.typed else _VOTE
    votes = await stage.gather((stage.ask(agent, instruction, final=True) for agent in voters), tolerant=True)
    camps: dict[str, list[Turn]] = defaultdict(list)
    for vote in votes:
        ballot = vote if vote.typed else replace(vote, text=short_answer(vote.text))
        camps[typed_key(vote.value) if vote.typed else normalised(ballot.text)].append(ballot)
    ballots = {camp[0].text: camp[0] for camp in camps.values()}
    tally = stage.tally("votes", {camp[0].text: len(camp) for camp in camps.values()})
    winner, *also = (text for text, count in tally.items() if count == max(tally.values()))
    if also:
        options = {str(number): text for number, text in enumerate([winner, *also], 1)}
        listing = "\n".join(f"{number}: {text}" for number, text in options.items())
        verdict = create_model("TieBreak", reason=(str, ...), option=(one_of(options), ...))
        question = f"These options are tied. Which is right?\n{listing}"
        ruling = await stage.decide(stage.helper("Judge", _JUDGE), question, verdict, sees=votes)
        winner = options[ruling.value.option]
    return replace(ballots[winner], speaker=stage.team.name)
