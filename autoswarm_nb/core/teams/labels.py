"""Answers as labels: one of a few values, or a set of tags."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..architectures.votes import answer_key
from ..base.structured import as_data


def is_tags(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def label_key(value: Any) -> str:
    """A key that is the same for answers that mean the same. The order of tags does not count."""
    data = as_data(value)
    if is_tags(data):
        return answer_key(sorted(set(map(answer_key, data))))
    if isinstance(data, dict):
        return answer_key({name: label_key(part) for name, part in data.items()})
    return answer_key(data)


def are_labels(answers: Sequence[Any]) -> bool:
    """Whether the answers repeat, or the tags that they are made of."""
    values = [tag for tags in answers for tag in tags] if all(map(is_tags, answers)) else answers
    return 0 < 2 * len(set(map(label_key, values))) <= len(values)
