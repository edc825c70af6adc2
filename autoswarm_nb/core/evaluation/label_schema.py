"""The type of answer that a column of labels implies, and the labels in it that look like slips."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import ndiff
from typing import Any, Literal

from ..architectures.votes import answer_key
from ..base.figures import counted, first_few
from ..bulk.rows import cell_text
from ..data.json_values import plain
from .tags import holds_tags, tags_in

_MOST_CHOICES = 100
_MOST_NAMED = 8
_NO_LABEL = re.compile(r"[?\-–—_.…*/ ]+|#?n/a|tbd|tbc|to ?do|nan|null", re.IGNORECASE)
_TIMES_COMMONER = 4
"""How many times commoner than a label another must be, for the first to be taken for its misspelling."""
_SHORTEST_MISSPELT = 4


def schema_for(labels: Iterable[Any]) -> Any:
    """A choice among its values or tags if they are few and repeat, in their commonest spellings; else their type."""
    values = _given(labels)
    kinds = {type(value) for value in values}
    if kinds == {bool}:
        return bool
    if holds_tags(values):
        if choice := _choice_among([tag for value in values for tag in tags_in(value)]):
            return list[choice]  # type: ignore[valid-type]
        if list in kinds:
            return list[str]
    if kinds <= {str, int, float} and (choice := _choice_among(values)):
        return choice
    return int if kinds == {int} else float if kinds and kinds <= {int, float} else str


def odd_labels(labels: Iterable[Any], column: str) -> str:
    """A message that names the marks for "no label" and the likely misspellings among repeating labels, if any."""
    values = _given(labels)
    if holds_tags(values):
        values = [tag for value in values for tag in tags_in(value)]
    counts = Counter(value.strip().casefold() for value in values if isinstance(value, str))
    if not 0 < len(counts) <= min(_MOST_CHOICES, len(values) / 2):
        return ""
    # Among signs, such as + and -, a dash is a label like any other.
    has_words = all(any(map(str.isalnum, label)) or _NO_LABEL.fullmatch(label) for label in counts)
    found = []
    for label, count in counts.items():
        if has_words and _NO_LABEL.fullmatch(label):
            found.append(f"{label!r} ({counted(count, 'row')})")
        elif meant := [
            other for other in counts if counts[other] >= _TIMES_COMMONER * count and _is_slip(label, other)
        ]:
            found.append(f"{label!r} ({counted(count, 'row')}; is it {meant[0]!r}?)")
    return f"{column!r} has labels that look like slips: {first_few(found, _MOST_NAMED)}." if found else ""


def _given(labels: Iterable[Any]) -> list[Any]:
    return [plain(label, otherwise=str) for label in labels if cell_text(label).strip()]


def _choice_among(values: Sequence[Any]) -> Any:
    spellings = Counter(value.strip() if isinstance(value, str) else value for value in values)
    choices = {answer_key(value): value for value, _ in reversed(spellings.most_common())}
    if 0 < len(choices) <= min(_MOST_CHOICES, len(values) / 2):
        return Literal[tuple(choices[key] for key in sorted(choices))]
    return None


def _is_slip(label: str, meant: str) -> bool:
    """Whether one letter of a longer word was left out, added, changed or moved. "Type A" is no slip for "Type B"."""
    if answer_key(label) == answer_key(meant):
        return False
    words, other_words = re.findall(r"[^\W_]+", label), re.findall(r"[^\W_]+", meant)
    if words == other_words:  # as in "card arrival" for "card_arrival", though not in "a-" for "a+"
        return len(words) > 1
    differing = [pair for pair in zip(words, other_words, strict=False) if pair[0] != pair[1]]
    if len(words) != len(other_words) or len(differing) != 1:
        return False
    word, other = differing[0]
    if not (word + other).isalpha() or len(other) < _SHORTEST_MISSPELT or word[0] != other[0]:
        return False
    changes = Counter(line[0] for line in ndiff(word, other))
    return changes["-"] <= 1 and changes["+"] <= 1
