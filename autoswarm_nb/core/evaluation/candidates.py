"""The designs that a search tries. Each is an ordinary team, so that whichever wins can be handed over as it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from ..base.errors import DesignError
from ..base.prompts import prompt_text
from ..base.structured import as_data, as_text
from ..bulk.map import models_of
from ..config.team import BY_WORDS, AnyTeam, TeamConfig, every_agent, snapshot, stages
from ..design.boss import Boss, Design, boss_and_request
from ..design.plan import plan_design
from ..design.request import BOSS_SYSTEM_PROMPT
from ..engine.plan import Plan
from ..formats.specs import joined_rules
from ..models.local.encoders import MULTILINGUAL
from ..models.wrappers.cache import open_store
from ..record.steps import steps_of
from ..teams.examples import MAX_EXAMPLES, Examples, encoder_needed_by, without_shared_ends
from ..teams.labels import are_labels, label_key
from ..teams.lookup import label_fields
from ..teams.plan import plan_team
from ..tools.given import by_name
from .baselines import instructions_of, like, rules_of, single_agent, tools_of
from .evaluate import Contender, Evaluation

VOTES = 3
BOSS_DESIGNS = {"A new chain": ("SequentialWorkflow", 2), "A new panel": ("MixtureOfAgents", 3)}
"""The designs that the boss is asked for: each one's architecture, and its most agents, which bound its cost."""

_Team = TypeVar("_Team", bound=TeamConfig)

_DESIGN_TOKENS = 8000
_CASES_SHOWN = 6
_CASE_CHARS = 600
_FEWEST_WORKED_EXAMPLES = 3


class Candidates(Generic[AnyTeam]):
    def __init__(
        self,
        team: AnyTeam,
        evaluation: Evaluation,
        rows: Sequence[int],
        template: str,
        models: Sequence[str],
        *,
        is_earlier: bool = False,
    ) -> None:
        """`rows` are those of the search. No other row reaches a design. `is_earlier` is for an earlier release's."""
        self.is_earlier = is_earlier
        self._team = team
        self._evaluation = evaluation
        self._template = template
        self._models = list(dict.fromkeys([models_of(team)[0], *models]))
        self._labelled = self._as_examples(rows)
        self._examples = [*(team.examples or ()), *self._labelled]
        answers = [example["answer"] for example in self._labelled]
        self.has_labels = bool(answers) and are_labels(answers)
        self._can_classify = bool(answers and label_fields([example["answer"] for example in self._examples]))
        self._matched_by, self.note = BY_WORDS, ""
        if self._labelled and not is_earlier:
            chosen = team.matched_by if team.matched_by == MULTILINGUAL.name else encoder_needed_by(evaluation.tasks)
            index = Examples(self._examples, chosen, open_store(team.cache)).index
            self._matched_by, self.note = index.by, index.note

    def without_a_model(self) -> dict[str, AnyTeam]:
        """The designs that cost nothing, by their columns in a tuning's rows."""
        teams = {}
        if self._matched_by != BY_WORDS:
            teams["classifier"] = self._lookup("Classifier" if self._can_classify else "Nearest by meaning")
        if self._labelled:
            teams["lookup"] = self._lookup("Nearest examples", matched_by=BY_WORDS)
        if self.has_labels:
            counts = Counter(label_key(example["answer"]) for example in self._labelled)
            commonest = max(self._labelled, key=lambda example: counts[label_key(example["answer"])])
            teams["commonest"] = self._lookup("Commonest label", matched_by=BY_WORDS, examples=[commonest])
        return teams

    def with_every_label(self, winner: TeamConfig, rows: Sequence[int]) -> TeamConfig:
        """The winner with all of these rows as its examples. One that has none gets them to weigh its confidence."""
        team, examples = snapshot(winner), self._all_examples(rows)
        for stage in stages(team):
            if stage.examples == self._examples:
                stage.examples = examples
            elif not stage.examples and stage.escalate is None and (self.has_labels or self._can_classify):
                stage.examples, stage.matched_by, stage.shows_examples = examples, self._matched_by, False
        return team

    def for_the_test(self, finalist: TeamConfig, rows: Sequence[int]) -> TeamConfig:
        """The finalist with all of these rows in its free stages, which gain much from more labels.

        So the test measures nearly what is handed over. No row is fitted while it is scored, and no agent sees one.
        """
        team = snapshot(finalist)
        for stage in stages(team):
            if not stage.agents and stage.examples == self._examples:
                stage.examples = self._all_examples(rows)
        return team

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
                yield self._taught(steady, f"One agent{on} with examples")
        vote = _changed(
            self.one_agent(sampled=True), f"Vote of {VOTES}", architecture="MajorityVoting", max_loops=VOTES
        )
        yield self._with_labels(vote)
        if self._labelled and len(every_agent(self._team)) > 1 and self._team.agents:
            yield self._taught(self._team, "Starting team with examples")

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
        return self._taught(parent.team, name, examples=examples)

    def _with_labels(self, team: AnyTeam) -> AnyTeam:
        return self._taught(team, f"{team.name} with examples") if self.has_labels else team

    def _taught(self, team: _Team, name: str, **changes: Any) -> _Team:
        shown = {"examples": self._examples, "matched_by": self._matched_by, "shows_examples": True}
        return _changed(team, name, **shown | changes)

    def _lookup(self, name: str, **changes: Any) -> AnyTeam:
        return self._taught(like(self._team, [], examples=self._examples), name, **changes)

    def _all_examples(self, rows: Sequence[int]) -> list[Mapping[str, Any]]:
        return [*(self._team.examples or ()), *self._as_examples(rows)][:MAX_EXAMPLES]

    def _as_examples(self, rows: Sequence[int]) -> list[dict[str, Any]]:
        tasks, scorer = self._evaluation.tasks, self._evaluation.scorer
        return [{"task": tasks[at], "answer": scorer.right_answer(at)} for at in rows if scorer.columns]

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
