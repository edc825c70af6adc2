"""A stand-in for a language model in a tuning, whose answer to each row is decided beforehand.

`tune` splits, searches, chooses and tests as it always does, and the classifier is real. Only the running of a row is
replaced, which makes a tuning several times faster.
"""

from contextlib import contextmanager
from functools import cache
from unittest import mock

from autoswarm_nb.core.base.usage import Usage
from autoswarm_nb.core.bulk.job import RowOutcome
from autoswarm_nb.core.bulk.workload import Workload
from autoswarm_nb.core.config.team import stages
from autoswarm_nb.core.teams.estimate import call_range
from autoswarm_nb.core.teams.lookup import Lookup
from autoswarm_nb.testing import FakeModel

NEW_RULES = "Read twice."
_DESIGN = {
    "name": "Desk",
    "description": "A desk",
    "swarm_type": "SequentialWorkflow",
    "task": "Sort",
    "agents": [{"agent_name": name, "description": name, "system_prompt": f"You are {name}."} for name in "AB"],
}


class Labeller:
    def __init__(self, answer):
        """`answer(task, has_examples, has_rules)` gives the model's label."""
        self._answer = answer
        self._lookup = cache(lambda examples, by: Lookup([{"task": t, "answer": a} for t, a in examples], by))
        self._opinions = {}

    @contextmanager
    def in_place_of_models(self):
        def run(work, job, tasks, row_cost):
            if tasks := dict(tasks):
                work.outcomes |= zip(tasks, self.outcomes(job.team, list(tasks.values()), scored=True), strict=True)

        with (
            FakeModel(lambda request: _DESIGN if request.schema else NEW_RULES),
            mock.patch.object(Workload, "run", run),
        ):
            yield

    def outcomes(self, team, tasks, *, scored=False):
        """What the team makes of each task. A call costs 100 tokens, and twice that with examples."""
        found, calls, tokens = {}, 0, 0
        for stage in stages(team):
            waiting = [task for task in dict.fromkeys(tasks) if task not in found]
            lookup, opinions = self._opinions_of(stage, waiting, scored)
            shows = bool(stage.examples and stage.shows_examples)
            own = call_range(stage)[0] if stage.agents else 0
            calls, tokens = calls + own, tokens + own * (200 if shows else 100)
            for task, opinion in zip(waiting, opinions, strict=True):
                if stage.agents:
                    answer = self._answer(task, shows, NEW_RULES in (stage.rules or ""))
                else:
                    answer = lookup.turn("", opinion, None).value
                sure = opinion and round(opinion.support(answer), 3)
                if stage.escalate is None or (sure is not None and sure >= stage.min_confidence):
                    found[task] = RowOutcome(answer, usage=Usage(calls, tokens, 0, 0), effort=tokens, confidence=sure)
        return [found[task] for task in tasks]

    def _opinions_of(self, stage, tasks, scored):
        if not stage.examples:
            return None, [None] * len(tasks)
        lookup = self._lookup(
            tuple((example["task"], example["answer"]) for example in stage.examples), stage.matched_by
        )
        known = self._opinions.setdefault((lookup, scored), {})
        if new := [task for task in tasks if task not in known]:
            known |= zip(new, lookup.opinions(new, hide_itself=scored), strict=True)
        return lookup, [known[task] for task in tasks]
