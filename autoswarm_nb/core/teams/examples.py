"""Labelled examples, and finding the few whose tasks are most like a new one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from ..data.json_values import is_missing, plain
from ..data.nearness.words import WordIndex, spelling

SHOWN = 4
MAX_EXAMPLES = 100_000

_MOST_HIDDEN = 60


@dataclass(frozen=True, slots=True)
class Neighbour:
    position: int
    """Its index in the team's `examples`."""
    text: str
    """Its task, less the opening and the closing that all the examples share."""
    answer: Any
    likeness: float


class Examples:
    def __init__(self, examples: Sequence[Mapping[str, Any]]) -> None:
        self._examples = examples
        self._index = _index_of(tuple(example["task"] for example in examples))

    def nearest(self, task: str, *, hide_itself: bool = False) -> list[Neighbour]:
        """The examples most like the task, best first. `hide_itself` leaves out any whose text stands in the task."""
        found: Iterator[tuple[int, float]] = self._index.ranked(task, SHOWN + _MOST_HIDDEN if hide_itself else SHOWN)
        if hide_itself:
            whole = f" {spelling(task)} "
            found = (hit for hit in found if f" {spelling(self._index.texts[hit[0]])} " not in whole)
        return [Neighbour(at, self._index.texts[at], self._answer(at), like) for at, like in islice(found, SHOWN)]

    @cached_property
    def answers(self) -> list[Any]:
        return [self._answer(position) for position in range(len(self._examples))]

    def _answer(self, position: int) -> Any:
        return plain(self._examples[position]["answer"], otherwise=str)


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


class _Index:
    def __init__(self, tasks: Sequence[str]) -> None:
        self._opening, self.texts, self._closing = without_shared_ends(tasks)
        self._words = WordIndex(self.texts)

    def ranked(self, task: str, count: int) -> Iterator[tuple[int, float]]:
        return self._words.ranked(task.removeprefix(self._opening).removesuffix(self._closing), count)


_index_of = lru_cache(maxsize=8)(_Index)


def _shared_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    return first[: next((at for at, letter in enumerate(first) if letter != last[at]), len(first))]
