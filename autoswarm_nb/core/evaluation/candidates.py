"""The designs that a search tries. Each is an ordinary team, so that whichever wins can be handed over as it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic

from ..architectures.votes import answer_key
from ..base.errors import DesignError
from ..base.prompts import prompt_text
from ..base.structured import as_data, as_text
from ..bulk.map import models_of
from ..config.team import AnyTeam, TeamConfig, every_agent, snapshot
from ..design.boss import Boss, Design, boss_and_request
from ..design.plan import plan_design
from ..design.request import BOSS_SYSTEM_PROMPT
from ..engine.plan import Plan
from ..formats.specs import joined_rules
from ..record.steps import steps_of
from ..teams.examples import without_shared_ends
from ..teams.labels import are_labels
from ..teams.plan import plan_team
from ..tools.given import by_name
from .baselines import instructions_of, like, rules_of, single_agent, tools_of
from .evaluate import Contender, Evaluation

VOTES = 3
BOSS_DESIGNS = {"A new chain": ("SequentialWorkflow", 2), "A new panel": ("MixtureOfAgents", 3)}
"""The designs that the boss is asked for: each one's architecture, and its most agents, which bound its cost."""

_DESIGN_TOKENS = 8000
_CASES_SHOWN = 6
_CASE_CHARS = 600
_FEWEST_WORKED_EXAMPLES = 3


class Candidates(Generic[AnyTeam]):
    def __init__(
        self, team: AnyTeam, evaluation: Evaluation, rows: Sequence[int], template: str, models: Sequence[str]
    ) -> None:
        """`rows` are those of the search. No other row reaches a design."""
        self._team = team
        self._evaluation = evaluation
        self._template = template
        self._models = list(dict.fromkeys([models_of(team)[0], *models]))
        tasks, scorer = evaluation.tasks, evaluation.scorer
        labelled = [{"task": tasks[at], "answer": scorer.right_answer(at)} for at in rows if scorer.columns]
        self._examples = [*(team.examples or ()), *labelled]
        self.has_labels = bool(labelled) and are_labels([example["answer"] for example in labelled])
        self._labelled = labelled

    def without_a_model(self) -> Iterator[AnyTeam]:
        if self._labelled:
            yield like(self._team, [], name="Nearest examples", examples=self._examples)
        if self.has_labels:
            counts = Counter(answer_key(example["answer"]) for example in self._labelled)
            commonest = max(self._labelled, key=lambda example: counts[answer_key(example["answer"])])
            yield like(self._team, [], name="Commonest label", examples=[commonest])

    def one_agent(self, name: str = "One agent", **settings: Any) -> AnyTeam:
        team = single_agent(self._team, **settings)
        team.name, team.examples = name, None
        return team

    def variations(self) -> Iterator[AnyTeam]:
        for model in self._models:
            on = f" on {model}" if len(self._models) > 1 else ""
            steady = self.one_agent(f"One steady agent{on}", model_name=model)
            steady.agents[0].temperature = 0
            if not self.has_labels or model != self._models[0]:
                yield steady
            if self._labelled:
                yield _changed(steady, f"One agent{on} with examples", examples=self._examples)
        vote = _changed(
            self.one_agent(sampled=True), f"Vote of {VOTES}", architecture="MajorityVoting", max_loops=VOTES
        )
        yield self._with_labels(vote)
        if self._labelled and len(every_agent(self._team)) > 1 and self._team.agents:
            yield _changed(self._team, "Starting team with examples", examples=self._examples)

    def design_plan(self, name: str) -> Plan[AnyTeam]:
        """A plan for the boss to design a team, which gets the starting team's tools and all that it was told."""
        team, first = self._team, every_agent(self._team)[0]
        architecture, most = BOSS_DESIGNS[name]
        limits = {"architecture": architecture, "max_agents": most, "tools": by_name(tools_of(team))}
        agent, request = boss_and_request(
            first.model_name, first.llm_args or {}, BOSS_SYSTEM_PROMPT, _DESIGN_TOKENS, **limits
        )
        settings = {"budget": None, "cache": team.cache, "max_concurrency": team.max_concurrency}
        task = prompt_text("design/design_for_rows").format(template=self._template)

        def finish(design: Design[AnyTeam]) -> AnyTeam:
            rules = joined_rules(rules_of(team), instructions_of(team), design.team.rules)
            return self._with_labels(like(team, design.team.agents, design.team.architecture, name=name, rules=rules))

        return plan_design(Boss(agent, request, 1, type(team), settings, "tune"), task).then(finish)

    def rewriting_plan(self, parent: Contender, name: str) -> Plan[TeamConfig] | None:
        """A plan for the parent's own model to write it new rules from its mistakes. None if it made none."""
        wrong = [position for position, row in parent.rows.items() if not row.is_right and row.error is None]
        if not wrong:
            return None
        _, texts, _ = without_shared_ends([self._evaluation.tasks[position] for position in parent.rows])
        own_texts = dict(zip(parent.rows, texts, strict=True))
        cases = "\n\n".join(self._mistake(parent, at, own_texts[at]) for at in wrong[-_CASES_SHOWN:])
        told = joined_rules(instructions_of(self._team), parent.team.rules) or "None."
        writer = self.one_agent(model_name=every_agent(parent.team)[0].model_name)
        writer.rules, writer.budget = None, None
        writer.agents[0].system_prompt, writer.agents[0].tools = prompt_text("evaluation/rewriter"), []
        plan = plan_team(
            writer, prompt_text("evaluation/rewrite").format(template=self._template, told=told, cases=cases)
        )

        def finish(_: object) -> TeamConfig:
            if steps_of(plan.log.events)[-1].truncated:
                raise DesignError("The model did not finish writing them.")
            return _changed(parent.team, name, rules=joined_rules(rules_of(self._team), plan.log.answer))

        return plan.then(finish)

    def with_worked_examples(self, parent: Contender, name: str) -> TeamConfig | None:
        """The parent with its own right answers as examples. They show the working, or the form, that labels do not."""
        is_shown_whole = self._labelled and (self.has_labels or self._evaluation.schema is not None)
        right = {
            at: row.outcome.answer for at, row in parent.rows.items() if row.is_right and row.outcome.answer is not None
        }
        if is_shown_whole or len(right) < _FEWEST_WORKED_EXAMPLES:
            return None
        examples = [{"task": self._evaluation.tasks[at], "answer": as_data(answer)} for at, answer in right.items()]
        return _changed(parent.team, name, examples=examples)

    def _with_labels(self, team: AnyTeam) -> AnyTeam:
        return _changed(team, f"{team.name} with examples", examples=self._examples) if self.has_labels else team

    def _mistake(self, parent: Contender, position: int, text: str) -> str:
        scorer = self._evaluation.scorer
        lines: Mapping[str, Any] = {
            "Case": text,
            "Wrong answer": self._evaluation.shown(parent.rows[position]),
            **({"Right answer": scorer.label(position)} if scorer.columns else {}),
        }
        return "\n".join(f"{label}: {as_text(value)[:_CASE_CHARS]}" for label, value in lines.items())


def _changed(team: AnyTeam, name: str, **changes: Any) -> AnyTeam:
    changed = snapshot(team)
    vars(changed).update(changes, name=name)
    return changed
