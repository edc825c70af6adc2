"""From groups of texts to themes: the model names each group, and says which of the most alike themes are one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, zip_longest
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, field_validator

from ..base.prompts import prompt_text
from ..bulk.budget import RowCost
from ..bulk.job import RowJob, RowOutcome
from ..bulk.workload import Workload
from ..checking.cells import key_of
from ..config.agent import AgentConfig, route_of
from ..config.team import TeamConfig, every_agent
from .groups import Numbers, centre_of, outsiders, typical
from .texts import Texts

_SHOWN_TO_NAME, _OUTSIDERS_SHOWN, _SHOWN_TO_MERGE = 6, 2, 2
_ROW_CHARS = 400
_TO_ASK = (0.4, math.inf)
"""The likenesses between which the model is asked whether two themes are one. Below they are not; above they are."""
_TO_ASK_A_SMALL_MODEL = (0.5, 0.6)
"""It keeps plain twins apart, and joins themes that only share a word."""
_NO_THEME = {"", "none", "no theme", "other", "others", "misc", "miscellaneous", "n/a"}


Parts = tuple[Numbers, ...]
"""The groups that a theme was merged from, each as the positions of its texts."""


class Naming(BaseModel):
    theme: str = Field(max_length=80)
    definition: str = Field(max_length=300)

    @field_validator("theme", "definition")
    @classmethod
    def _on_one_line(cls, text: str) -> str:
        # A spreadsheet would take the first signs for a formula, and strict schemas refuse a quote in a choice.
        if not (line := " ".join(text.split()).lstrip("=+-@ ").replace('"', "'")):
            raise ValueError("It must not be blank.")
        return line


class Verdict(BaseModel):
    similar: bool


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    definition: str
    parts: Parts

    @property
    def members(self) -> Numbers:
        return np.concatenate(self.parts)


class Search:
    """`themes` is the best list so far, whenever the work stops."""

    def __init__(self, team: TeamConfig, template: str, texts: Texts, work: Workload) -> None:
        self.themes: list[Theme] = []
        self.failures: list[str] = []
        """Why each question that got no usable answer did not."""
        self.texts, self._work = texts, work
        self._naming = _job(team, prompt_text("themes/name").format(template=template), Naming)
        self._merging = _job(team, prompt_text("themes/merge").format(template=template), Verdict)
        is_embedded = route_of(every_agent(team)[0]).traits.billions is not None
        self._worth_asking, self._surely_one = _TO_ASK_A_SMALL_MODEL if is_embedded else _TO_ASK
        self._told_apart: set[frozenset[str]] = set()

    def run(self, groups: list[Numbers], count: int | None) -> None:
        self._name([(members,) for members in groups])
        self._merge_nearest(count or 1, down_to=self._surely_one)
        questions_left = 2 * len(self.themes)
        while pairs := self._likely_pairs()[: max(min(questions_left, len(self.themes) - (count or 1)), 0)]:
            questions_left -= len(pairs)
            self._merge_if_same(pairs)
        if count is not None and len(self.themes) > count:
            self._broaden(count)

    def rows_of(self, theme: Theme) -> int:
        return int(self.texts.rows[theme.members].sum())

    def examples_of(self, parts: Parts, count: int) -> list[str]:
        """From each part in turn, so that a merged theme does not look like its largest part alone."""
        in_turn = chain(*zip_longest(*(typical(self.texts.vectors, members, count) for members in parts)))
        return [self.texts.texts[at] for at in in_turn if at is not None][:count]

    def _name(self, groups: list[Parts]) -> None:
        """Add a theme for each group that has one."""
        every = [*map(np.concatenate, groups), *(theme.members for theme in self.themes)]
        tasks = []
        for number, parts in enumerate(groups):
            others = [self.texts.texts[at] for at in outsiders(self.texts.vectors, every, number, _OUTSIDERS_SHOWN)]
            contrast = f"Rows of other groups, not to be named:\n{_listed(others)}\n\n" if others else ""
            shown = self.examples_of(parts, max(_SHOWN_TO_NAME, len(parts)))
            tasks.append(f"{contrast}Rows of this group:\n{_listed(shown)}")
        answers: dict[int, Naming] = {}
        try:
            self._ask(self._naming, tasks, answers)
        finally:
            for number, naming in sorted(answers.items()):
                if key_of(name := naming.theme.rstrip(".")) not in _NO_THEME:
                    self._add(Theme(name, naming.definition, groups[number]))

    def _add(self, theme: Theme) -> None:
        namesakes = [other for other in self.themes if key_of(other.name) == key_of(theme.name)]
        self.themes.append(theme)
        if namesakes:
            self._merge(namesakes[0], theme)

    def _merge(self, first: Theme, second: Theme) -> None:
        """The larger keeps its name."""
        larger, smaller = sorted([first, second], key=self.rows_of, reverse=True)
        merged = replace(larger, parts=larger.parts + smaller.parts)
        self.themes = [merged if theme is first else theme for theme in self.themes if theme is not second]

    def _likeness(self) -> dict[tuple[Theme, Theme], float]:
        """Of each pair of themes, by their rows and by their wording, the most alike first."""
        wording = self.texts.vectors_of([f"{theme.name}: {theme.definition}" for theme in self.themes])
        centres = [centre_of(self.texts.vectors, theme.members) for theme in self.themes]
        both = {theme: np.append(wording[at], centres[at]).astype(float) for at, theme in enumerate(self.themes)}
        pairs = {(one, other): round(both[one] @ both[other] / 2, 4) for one, other in combinations(self.themes, 2)}
        return dict(sorted(pairs.items(), key=lambda item: -item[1]))

    def _merge_nearest(self, count: int, down_to: float = -math.inf) -> None:
        """With no question, until `count` themes are left or no two are that alike."""
        while len(self.themes) > count:
            pair, likeness = next(iter(self._likeness().items()))
            if likeness < down_to:
                return
            self._merge(*pair)

    def _likely_pairs(self) -> list[tuple[Theme, Theme]]:
        """No theme is in two of them, so they can all be asked about at once."""
        pairs: list[tuple[Theme, Theme]] = []
        taken: set[Theme] = set()
        for pair, likeness in self._likeness().items():
            if likeness >= self._worth_asking and taken.isdisjoint(pair) and _names(pair) not in self._told_apart:
                pairs.append(pair)
                taken.update(pair)
        return pairs

    def _merge_if_same(self, pairs: Sequence[tuple[Theme, Theme]]) -> None:
        answers: dict[int, Verdict] = {}
        self._ask(self._merging, ["\n\n".join(map(self._described, pair)) for pair in pairs], answers)
        for number, pair in enumerate(pairs):
            if number in answers and answers[number].similar:
                self._merge(*pair)
            else:
                self._told_apart.add(_names(pair))

    def _described(self, theme: Theme) -> str:
        return f"Theme: {theme.name}. {theme.definition}\n{_listed(self.examples_of(theme.parts, _SHOWN_TO_MERGE))}"

    def _broaden(self, count: int) -> None:
        """Merge the most alike themes until `count` are left, and name the merged ones anew."""
        narrow = list(self.themes)
        self._merge_nearest(count)
        broad = [theme.parts for theme in self.themes if theme not in narrow]
        self.themes = [theme for theme in self.themes if theme in narrow]
        try:
            self._name(broad)
        finally:  # themes that got no common name stay apart
            named = {id(part) for theme in self.themes for part in theme.parts}
            for theme in narrow:
                if id(theme.parts[0]) not in named:
                    self._add(theme)

    def _ask(self, job: RowJob, tasks: Sequence[str], answers: dict[int, Any]) -> None:
        """Put the answers into `answers` by position, also those that came before a stop."""
        first = self._work.total
        self._work.total += len(tasks)
        try:
            self._work.run(job, enumerate(tasks, first), RowCost(job))
        finally:
            for position in range(len(tasks)):
                outcome = self._work.outcomes.get(first + position, RowOutcome(finished=False))
                if outcome.finished and outcome.error:
                    self.failures.append(outcome.error)
                elif outcome.finished:
                    answers[position] = outcome.answer


def _job(team: TeamConfig, instructions: str, schema: type[BaseModel]) -> RowJob:
    """One agent on the model of the team's first, under the team's rules. It has no tools, data or examples."""
    first = every_agent(team)[0]
    agent = AgentConfig(
        "Theme finder",
        system_prompt=instructions,
        model_name=first.model_name,
        temperature=first.temperature,
        llm_args=first.llm_args,
    )
    alone = TeamConfig(
        [agent], rules=team.rules, budget=team.budget, cache=team.cache, max_concurrency=team.max_concurrency
    )
    return RowJob.of(alone, {}, schema)


def _listed(texts: Iterable[str]) -> str:
    lines = (" ".join(text[: 2 * _ROW_CHARS].split()) for text in texts)
    return "\n".join(f"- {line[:_ROW_CHARS]}…" if line[_ROW_CHARS:] else f"- {line}" for line in lines)


def _names(themes: Iterable[Theme]) -> frozenset[str]:
    return frozenset(theme.name for theme in themes)
