"""Whether a tuning is one that an earlier release recorded. It then tries the same designs on the same rows."""

from __future__ import annotations

from ..base import loop
from ..config.team import TeamConfig
from ..data.load import LoadedContext
from ..editions import EARLIER
from ..editions.unnumbered_examples import was_recorded
from ..models.wrappers.cache import open_store
from .candidates import Candidates
from .evaluate import Evaluation
from .splitting import Split

NOTE = (
    "This replays a tuning that an earlier release recorded, so it tried no classifier and did not look for "
    "near-duplicates or rare classes. To tune anew, use another cache or --fresh."
)


def was_recorded_earlier(
    team: TeamConfig, evaluation: Evaluation, split: Split, template: str, context: LoadedContext
) -> bool:
    """`split` is the one that such a release made."""
    store = open_store(team.cache)
    if store is None or store.fresh:
        return False

    def has_answered(design: TeamConfig, position: int, *, assessed: bool = False) -> bool:
        plan = evaluation.contender("", design, context, assessed=assessed).job.plan(evaluation.tasks[position])
        return bool(loop.wait(loop.submit(was_recorded(plan.work, plan.log, store, EARLIER))))

    candidates = Candidates(team, evaluation, split.search, template, (), is_earlier=True)
    if has_answered(candidates.one_agent(), split.search[0]):  # a comparison would have asked that too
        return has_answered(next(candidates.variations()), split.search[0], assessed=True)
    return has_answered(candidates.one_agent(), split.test[0])  # a lookup ended the search before any call
