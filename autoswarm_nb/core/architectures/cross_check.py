"""CrossCheck: analysts who work apart, and whose results code compares."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..base.errors import ModelError
from ..config.agent import AgentConfig, profile_of
from ..config.roster import replies
from ..config.team import TeamConfig
from ..engine.coordinator import Coordinator
from ..engine.prompt import Turn
from ..record import events as ev
from .graphs import layered, looping, members
from .registry import DocsRow, register_architecture
from .votes import normalised, short_answer

_SETTLE = (
    "These were worked out apart, and their results differ. Compare each query with the task, word by word, and find "
    "why. If one is wrong, answer from the right one, or from a better query. If the task can fairly be read in both "
    "ways, give both results and say what the choice is. Write the whole answer, for a reader who saw none of this."
)
_SETTLE_IN_CODE = "Those queries may be wrong. Write the one that gives exactly what was asked."


def _attempts(team: TeamConfig) -> Sequence[AgentConfig]:
    """Who works, in order. A lone agent works twice."""
    return list(team.agents) * (team.max_loops if team.agents[1:] else team.max_loops + 1)


def _has_a_spare_attempt(team: TeamConfig) -> bool:
    """Whether one small model makes both attempts. One of them often fails, and another costs no money."""
    return len(team.agents) == 1 and team.max_loops == 1 and profile_of(team.agents[0]).queries_as_code


def _calls(team: TeamConfig) -> tuple[int, int]:
    apart, one_more = replies(_attempts(team)), replies(team.agents[:1])
    return apart, apart + one_more * (2 if _has_a_spare_attempt(team) else 1)


@register_architecture(
    "CrossCheck",
    title="Worked apart, then compared",
    when="a figure from tables that must be right: analysts query apart, and code compares their results",
    calls=_calls,
    graph=lambda team: layered(
        members(team.agents, "works apart" if team.agents[1:] else "works in two ways"),
        members(team.agents[:1], "settles a difference"),
        repeat=looping(team, 0, 0, "attempts each"),
    ),
    _docs_row=DocsRow(
        loops="attempts by each agent; a lone agent makes one more, or up to two on the embedded model",
        calls="Ln to Ln + 1",
        path="L to L + 1",
    ),
)
async def cross_check(coordinator: Coordinator) -> Turn:
    """Agents answer alone, and code compares their results. The first answer stands, or its author settles it."""
    attempts = _attempts(coordinator.team)
    turns: list[Turn] = []
    at_once = max(len(coordinator.agents), 2)
    for start in range(0, len(attempts), at_once):
        lap = enumerate(attempts[start : start + at_once], start)
        turns += await coordinator.gather(
            [coordinator.ask_apart(agent, number, in_words=number == 0) for number, agent in lap], tolerant=True
        )
    author = next(agent for agent in attempts if agent.agent_name == turns[0].speaker)
    if coordinator.has_tables:
        return await _by_results(coordinator, author, turns)
    agreed = len(turns) > 1 and len({normalised(short_answer(turn.text)) for turn in turns}) == 1
    coordinator.record(ev.Compared(agreed, tuple(turn.text[:80] for turn in turns)))
    if agreed or len(turns) == 1:
        return turns[0]
    return await coordinator.ask(author, _SETTLE, sees=[*turns[1:], turns[0]], final=True)


async def _by_results(coordinator: Coordinator, author: AgentConfig, turns: list[Turn]) -> Turn:
    from ..analysis.evidence.agreement import all_agree, has_a_result, in_brief, is_sound, queries_of

    first, counted = turns[0], turns
    sound = [turn for turn in turns if is_sound(turn.calls)]
    if _has_a_spare_attempt(coordinator.team) and len(sound) == 1 and not all_agree([turn.calls for turn in turns]):
        # A refuted result says nothing against the other one, so a new attempt takes its place.
        with suppress(ModelError):
            turns = [*turns, await coordinator.ask_apart(author, 2, in_words=sound[0] is not first)]
        counted = [turn for turn in turns if is_sound(turn.calls)]
    agreed = all_agree([turn.calls for turn in counted])
    set_aside = queries_of(turn.calls for turn in turns) - queries_of(turn.calls for turn in counted)
    is_blank = not any(has_a_result(turn.calls) for turn in turns)
    briefs = () if is_blank else tuple(in_brief(turn.calls) for turn in counted)
    coordinator.record(ev.Compared(agreed, briefs, tuple(sorted(set_aside))))
    if agreed:
        return first if counted[0] is first else counted[-1]
    if is_blank or counted == [first]:
        return first
    # A small model follows what it read last, so that is the first analyst's work, unless only another's is sound.
    sees = sorted(counted, key=lambda turn: (is_sound(turn.calls), has_a_result(turn.calls), turn is first))
    instruction = _SETTLE_IN_CODE if profile_of(author).queries_as_code else _SETTLE
    settled = await coordinator.ask(author, instruction, sees=sees, final=True)
    return sees[-1] if settled.calls and not has_a_result(settled.calls) else settled
