"""A match from start to end: propose candidates, settle the clear rows, and ask the team about the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ..base.errors import BudgetExceeded, SwarmError
from ..base.figures import counted
from ..base.remedies import Advice, spell
from ..bulk.job import RowOutcome
from ..bulk.map import models_of
from ..bulk.progress import Reporter, hand_over, why
from ..bulk.workload import Workload
from ..config.team import TeamConfig
from ..models.wrappers.cache import open_store
from .asking import Questions, with_models_only
from .candidates import Candidates
from .groups import in_groups, with_ties
from .result import Matching
from .sides import Sides
from .verdicts import WORDS, Choice, Verdict

if TYPE_CHECKING:
    import pandas as pd

_LARGE_TABLE_ROWS = 5_000
_NO_TEXT = Verdict(answered_by=WORDS, reason="The row has nothing in the columns that are compared.")


def match_rows(team: TeamConfig, sides: Sides, reporter: Reporter) -> Matching:
    """What stops the calls is kept in the result, for `frame_of` to raise once the result has been shown or saved."""
    team = with_models_only(team)
    if (rows := max(len(sides.left), len(sides.right))) >= _LARGE_TABLE_ROWS:
        reporter.mention(f"Looking for candidates among {rows:,} rows. This costs nothing.", keep=False)
    candidates = Candidates(sides)
    verdicts, unclear, note = _settle(team, sides, candidates)
    warnings = [side.rows.warning for side in dict.fromkeys((sides.left, sides.right))]
    notes, stop = [sides.in_words, note], None
    work = Workload(team.budget, len(unclear), stops_if_refused=True)
    if unclear:
        questions = Questions(team, sides, unclear)
        reporter.mention(projection := questions.projection(), keep=False)
        notes.append(projection)
        with work.shown(reporter, team.name, models_of(team)):
            try:
                questions.ask(work)
            except (KeyboardInterrupt, SwarmError) as error:
                stop = error
    verdicts |= {at: _verdict(choice, work.outcomes.get(at), stop) for at, choice in unclear.items()}
    verdicts = (in_groups if sides.is_one_table else with_ties)(verdicts, candidates, sides)
    cautions = [*warnings, _undecided(verdicts, stop, team), *_passed_over(verdicts, sides)]
    if not candidates.rights:
        cautions.append("There is no text to match with.")
    every = [verdicts.get(position, _NO_TEXT) for position in range(len(sides.left))]
    return Matching(team, sides, every, work.usage, [*filter(None, notes)], [*filter(None, cautions)], stop)


def frame_of(matching: Matching, reporter: Reporter) -> pd.DataFrame:
    kept = f"The match stopped. The frame so far, with {counted(matching.undecided, 'row')} undecided,"
    return hand_over(matching.frame, matching.stop, kept, matching.team, reporter)


def _settle(
    team: TeamConfig, sides: Sides, candidates: Candidates
) -> tuple[dict[int, Verdict], dict[int, Choice], str]:
    """The verdicts that need no call, the rows that do, and any note on how they were compared."""
    verdicts, others, note = {}, {}, ""
    for position in candidates.lefts:
        choice = Choice(sides, candidates.by_letters(position))
        if verdict := choice.plain_match():
            verdicts[position] = verdict
        else:
            others[position] = choice
    if team.agents:  # only a model could tell whether a row of other words is the same
        proposed, note = candidates.by_meaning(list(others), open_store(team.cache))
        for position, more in proposed.items():
            others[position].offer(more)
    unclear = {position: choice for position, choice in others.items() if team.agents and choice.offered}
    verdicts |= {position: choice.without_a_model() for position, choice in others.items() if position not in unclear}
    return verdicts, unclear, note


def _verdict(choice: Choice, outcome: RowOutcome | None, stop: BaseException | None) -> Verdict:
    if outcome and outcome.finished:
        return choice.from_model(outcome) if outcome.error is None else choice.unanswered(spell({}, outcome.error))
    if isinstance(stop, KeyboardInterrupt):
        return choice.unanswered("Not answered: interrupted.")
    cause = "the budget ran out" if isinstance(stop, BudgetExceeded) else "a fault stopped the match"
    return choice.unanswered(f"Not answered: {cause}.")


def _passed_over(verdicts: Mapping[int, Verdict], sides: Sides) -> Iterator[str]:
    """Two people of one name may differ only in a date of birth, which is no text."""
    pairs = [(at, one.other) for at, one in verdicts.items() if one.is_match and one.other is not None]
    for column, count in sides.differences_passed_over(pairs).items():
        yield (
            f"The column {column} was not compared, and differs in {count:,} of {counted(len(pairs), 'matched pair')}. "
            "If it tells them apart, name it among the columns to compare."
        )


def _undecided(verdicts: Mapping[int, Verdict], stop: BaseException | None, team: TeamConfig) -> str:
    if not (errors := Counter(verdict.error for verdict in verdicts.values() if verdict.error)):
        return ""
    rows = f"{counted(errors.total(), 'row')} could not be decided, which is not the same as no match: see `error`. "
    return Advice(rows, why(stop, team) if stop else errors.most_common(1)[0][0])
