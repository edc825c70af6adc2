"""Labelled examples, and finding the few whose tasks are most like a new one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..config.team import BY_WORDS, TeamConfig
from ..data.json_values import is_missing, plain
from ..data.nearness.language import encoder_for
from ..data.nearness.words import spelling
from ..models.local.encoders import ENCODERS, MULTILINGUAL
from ..models.wrappers.cache import Store

if TYPE_CHECKING:
    from ..data.nearness.index import Index

SHOWN = 4
MAX_EXAMPLES = 100_000

_NEARLY = 0.99


@dataclass(frozen=True, slots=True)
class Neighbour:
    position: int
    """Its index in the team's `examples`."""
    text: str
    """Its task, less the opening and the closing that all the examples share."""
    answer: Any
    likeness: float
    """From 0 to 1. Only the same text, but for case, spacing and punctuation, has 1."""


class Examples:
    def __init__(
        self, examples: Sequence[Mapping[str, Any]], matched_by: str | None = None, store: Store | None = None
    ) -> None:
        from ..data.nearness.index import Index

        self.answers = [plain(example["answer"], otherwise=str) for example in examples]
        self._opening, texts, self._closing = without_shared_ends([example["task"] for example in examples])
        self.index: Index = Index(texts, by=matched_by, store=store)

    def own_text(self, task: str) -> str:
        """The task without the template that the examples share."""
        own = task.removeprefix(self._opening).removesuffix(self._closing)
        return own.strip() or task

    def nearest(self, tasks: Sequence[str], count: int) -> Iterator[list[Neighbour]]:
        """For each task the examples most like it, best first."""
        texts = [self.own_text(task) for task in tasks]
        for text, positions, likenesses in zip(texts, *self.index.nearest(texts, count), strict=True):
            found = dict.fromkeys(self._by_spelling.get(spelling(text), [])[:count], 1.0)
            for position, likeness in zip(positions.tolist(), likenesses.clip(0, _NEARLY).tolist(), strict=True):
                found.setdefault(position, likeness)
            yield [Neighbour(at, self.index.texts[at], self.answers[at], like) for at, like in found.items()][:count]

    @cached_property
    def spellings(self) -> list[str]:
        return [spelling(text) for text in self.index.texts]

    @cached_property
    def _by_spelling(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, text in enumerate(self.spellings):
            positions.setdefault(text, []).append(position)
        return positions


def matching_of(stage: TeamConfig) -> str:
    """How a stage's examples are to be matched. Unless it says, their language chooses an embedding model."""
    tasks = [example["task"] for example in stage.examples or ()]
    return stage.matched_by or encoder_for(without_shared_ends(tasks)[1])


def encoder_needed_by(tasks: Sequence[str]) -> str | None:
    """The multilingual model, if the tasks call for it whatever the language of the examples."""
    return MULTILINGUAL.name if encoder_for(without_shared_ends(tasks)[1]) == MULTILINGUAL.name else None


def check_matching(matched_by: object) -> None:
    if matched_by not in (None, BY_WORDS, *ENCODERS):
        raise ValueError(f"matched_by must be one of {', '.join([BY_WORDS, *ENCODERS])}, not {matched_by!r}.")


def check_examples(examples: Any) -> None:
    shape = 'a list such as [{"task": "Where is my parcel?", "answer": "delivery"}]'
    if not isinstance(examples, list | tuple):
        hint = ' For a frame with those two columns, use .to_dict("records").' if hasattr(examples, "columns") else ""
        raise TypeError(f"examples must be {shape}, not a {type(examples).__name__}.{hint}")
    if len(examples) > MAX_EXAMPLES:
        raise ValueError(f"There are {len(examples):,} examples, and the limit is {MAX_EXAMPLES:,}.")
    for position, example in enumerate(examples):
        if not isinstance(example, Mapping) or example.keys() != {"task", "answer"}:
            raise ValueError(f"examples[{position}] must have a task and an answer and nothing else, as in {shape}.")
        if not isinstance(example["task"], str) or not example["task"].strip():
            raise ValueError(f"The task of examples[{position}] must be text that is not blank.")
        if is_missing(example["answer"]):
            raise ValueError(f"The answer of examples[{position}] is missing. Label that row, or leave it out.")


def without_shared_ends(texts: Sequence[str]) -> tuple[str, list[str], str]:
    """The opening that the texts share, their own parts, and their shared closing. No word is split."""
    if len(set(texts)) < 2:
        return "", list(texts), ""
    opening = re.sub(r"\S*\Z", "", _shared_start(texts))
    rest = [text.removeprefix(opening) for text in texts]
    closing = re.sub(r"\A\S*", "", _shared_start([text[::-1] for text in rest])[::-1])
    return (
        opening,
        [text.removesuffix(closing).strip() or whole for text, whole in zip(rest, texts, strict=True)],
        closing,
    )


def _shared_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    return first[: next((at for at, letter in enumerate(first) if letter != last[at]), len(first))]
