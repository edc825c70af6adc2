"""What labelled examples say about a task: how far they back an answer, and their own answer with no language model.

Where the answers are labels and texts are matched by meaning, a classifier decides. Otherwise the nearest vote.
"""

from __future__ import annotations

import math
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from ..architectures.votes import short_answer
from ..base.errors import DesignError
from ..base.structured import OutputSchema, as_data, as_text, describe
from ..data.nearness.duplicates import without_serials
from ..data.nearness.words import spelling
from ..engine.prompt import Turn
from ..models.wrappers.cache import Store
from .examples import SHOWN, Examples, Neighbour
from .labels import are_labels, label_key

if TYPE_CHECKING:
    from ..data.nearness.vectors import Vectors
    from .classifier import Chances, Classifier

_DOUBT = 0.05
"""A weight against every answer, equal to a likeness of 0.22, so that one faint likeness is no certainty."""
_IDENTICAL = 0.999
_TWINS_LIKENESS, _TWINS_WEIGHT = 0.7, 0.6
"""The say of examples that differ from the task only in a serial number. It lets a correction carry over."""
_MOST_HIDDEN = 60
_FOLDS = 10

_Field = str | None
"""The name of a field of the answers, or None where they are bare."""


@dataclass(frozen=True)
class Opinion:
    """What the examples make of one task."""

    nearest: Sequence[Neighbour]
    fields: Mapping[_Field, tuple[Classifier, Chances]]
    """Empty if there is no classifier."""

    def support(self, answer: Any) -> float:
        """How far the examples back an answer, from 0 to 1."""
        if self.fields:
            return math.prod(self._chance(name, as_data(answer)) for name in self.fields)
        if identical := [neighbour for neighbour in self.nearest if neighbour.likeness >= _IDENTICAL]:
            return sum(_agrees(answer, neighbour.answer) for neighbour in identical) / len(identical)
        backing = sum(neighbour.likeness**2 for neighbour in self.nearest if _agrees(answer, neighbour.answer))
        return backing / (sum(neighbour.likeness**2 for neighbour in self.nearest) + _DOUBT)

    def _chance(self, name: _Field, answer: Any) -> float:
        classifier, chances = self.fields[name]
        if isinstance(answer, dict):
            parts = [answer[name]] if name in answer else list(answer.values())
        else:
            parts = [answer, short_answer(answer)] if isinstance(answer, str) else [answer]
        return max((classifier.chance_of(part, chances) for part in parts), default=0.0)


class Lookup(Examples):
    def __init__(
        self, examples: Sequence[Mapping[str, Any]], matched_by: str | None = None, store: Store | None = None
    ) -> None:
        super().__init__(examples, matched_by, store)
        self._label_fields = label_fields(self.answers)
        self._classifiers: dict[int | None, dict[_Field, Classifier]] = {}

    @cached_property
    def has_labels(self) -> bool:
        """Whether the answers repeat. Otherwise it means nothing that a neighbour's is different."""
        return are_labels(self.answers) or (bool(self._label_fields) and self.index.vectors is not None)

    def opinions(self, tasks: Sequence[str], *, hide_itself: bool = False) -> list[Opinion]:
        """`hide_itself` is for labelled rows: an example whose text stands in the task is neither shown nor fitted."""
        vectors = self.index.vectors_of([self.own_text(task) for task in tasks]) if self._label_fields else None
        found = self.nearest(tasks, SHOWN + _MOST_HIDDEN if hide_itself else SHOWN)
        opinions = []
        for row, (task, nearest) in enumerate(zip(tasks, found, strict=True)):
            whole = f" {spelling(task)} " if hide_itself else ""
            hidden = [n.position for n in nearest if f" {self.spellings[n.position]} " in whole]
            nearest = [neighbour for neighbour in nearest if neighbour.position not in hidden][:SHOWN]
            fold = self._fold_of(hidden[0]) if hidden else None
            opinions.append(
                Opinion(nearest, {} if vectors is None else self._weighed(task, vectors[row], nearest, fold))
            )
        return opinions

    def turn(self, speaker: str, opinion: Opinion, schema: OutputSchema | None) -> Turn:
        """The answer that the examples back most or, if none is at all alike, the commonest."""
        if opinion.fields:
            parts = {name: classifier.likeliest(chances) for name, (classifier, chances) in opinion.fields.items()}
            answer = parts.get(None, parts)
        else:
            alike = [neighbour.answer for neighbour in opinion.nearest if neighbour.likeness]
            answer = max(alike, key=opinion.support) if alike else self._commonest
        if schema is None:
            return Turn(speaker, as_text(in_schema(answer, None)), answer)
        try:
            value = schema.build(_with_blank_text(in_schema(answer, schema), schema))
        except ValueError as error:
            raise DesignError(
                f"The example's answer {as_text(answer)[:200]!r} does not fit the schema: {describe(error)}"
            ) from None
        return Turn(speaker, as_text(value), value, typed=True)

    def _weighed(
        self, task: str, vector: Vectors, nearest: Sequence[Neighbour], fold: int | None
    ) -> dict[_Field, tuple[Classifier, Chances]]:
        twins, twins_weight = _twins(self.own_text(task), nearest)
        fields = {}
        for name, classifier in self._fitted(fold).items():
            chances = classifier.chances(vector)
            if twins:
                votes = sum(classifier.certainty_of(self._label_fields[name][twin.position]) for twin in twins)
                chances = (1 - twins_weight) * chances + twins_weight * votes / len(twins)
            fields[name] = (classifier, chances)
        return fields

    def _fitted(self, fold: int | None) -> dict[_Field, Classifier]:
        """A classifier for each field, fitted on the examples outside that fold."""
        from .classifier import Classifier

        if fold not in self._classifiers and (vectors := self.index.vectors) is not None:
            kept = [position for position in range(len(vectors)) if fold is None or self._fold_of(position) != fold]
            self._classifiers[fold] = {
                name: Classifier(vectors[kept], [labels[position] for position in kept])
                for name, labels in self._label_fields.items()
                if kept
            }
        return self._classifiers.get(fold, {})

    def _fold_of(self, position: int) -> int:
        return zlib.crc32(self.spellings[position].encode(errors="replace")) % _FOLDS

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(map(label_key, self.answers))

    @cached_property
    def _commonest(self) -> Any:
        return max(self.answers, key=lambda answer: self._counts[label_key(answer)])


def label_fields(answers: Sequence[Any]) -> dict[_Field, list[Any]]:
    """The values of each field of the answers, or nothing unless all of them hold labels."""
    fields: dict[_Field, list[Any]] = {None: list(answers)}
    if answers and all(isinstance(answer, dict) and answer.keys() == answers[0].keys() for answer in answers):
        fields = {name: [answer[name] for answer in answers] for name in answers[0]}
    return fields if all(map(are_labels, fields.values())) else {}


def _twins(text: str, nearest: Sequence[Neighbour]) -> tuple[list[Neighbour], float]:
    """The examples that are the same text, or else the same under another number, and how much say they have."""
    if identical := [neighbour for neighbour in nearest if neighbour.likeness >= _IDENTICAL]:
        return identical, 1.0
    close = [neighbour for neighbour in nearest if neighbour.likeness >= _TWINS_LIKENESS]
    return [neighbour for neighbour in close if without_serials(neighbour.text) == without_serials(text)], _TWINS_WEIGHT


def in_schema(answer: Any, schema: OutputSchema | None) -> Any:
    """An example's answer as the model is to write it: in the schema's only field, or bare if there is none."""
    if schema is None:
        return next(iter(answer.values())) if isinstance(answer, dict) and len(answer) == 1 else answer
    fields = list(schema.schema.get("properties", ()))
    is_bare = not isinstance(answer, dict) or schema.boxed
    return {fields[0]: answer} if len(fields) == 1 and is_bare else answer


def _with_blank_text(data: Any, schema: OutputSchema) -> Any:
    """The data with "" for each required text field that it lacks, such as a reason, which examples do not give."""
    fields = schema.schema.get("properties", {})
    texts = [name for name in schema.schema.get("required", ()) if fields[name].get("type") == "string"]
    return dict.fromkeys(texts, "") | data if isinstance(data, dict) else data


def _agrees(answer: Any, example: Any) -> bool:
    """Whether an answer matches an example's, which may give only some of the fields, or one of them bare."""
    answer = as_data(answer)
    if isinstance(answer, dict) and isinstance(example, dict):
        return all(label_key(answer.get(name)) == label_key(value) for name, value in example.items())
    given, right = (list(part.values()) if isinstance(part, dict) else [part] for part in (answer, example))
    return not set(map(_key, given)).isdisjoint(map(_key, right))


def _key(value: Any) -> str:
    return _key_of_text(value) if isinstance(value, str) else label_key(value)


@lru_cache(maxsize=1024)
def _key_of_text(text: str) -> str:
    return label_key(short_answer(text))
