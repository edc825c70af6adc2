"""For each row to be tagged, the themes whose examples it is like. A small model gets lost in a long list.

It also gives a row every theme that it is offered, so a hint is no shortlist: it names only what is likely to be right.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..base.prompts import prompt_text
from ..bulk.rows import Rows
from ..config.team import TeamConfig
from ..data.nearness.language import encoder_for
from ..data.nearness.vectors import NoEncoder, Vectors, embed
from ..models.wrappers.cache import open_store
from .groups import unit
from .tags import are_tags
from .texts import row_texts

_FIRST_FROM, _SECOND_FROM = 0.5, 0.33
"""The likeness that a hinted theme needs."""


def with_hints(table: Rows, schema: Any, team: TeamConfig) -> Rows:
    """The rows stay as they are unless the schema is of themes with examples. A team's own examples come first."""
    if not (are_tags(schema) and any(schema.examples.values())) or team.examples or table.has_files:
        return table
    names = list(schema.definitions)
    # Its wording stands for a theme too, so that one which was added with no examples can be hinted.
    known = [[f"{name}: {schema.definitions[name]}", *schema.examples[name]] for name in names]
    texts = row_texts(table)
    distinct = sorted(set(texts) - {""})
    encoder, store = encoder_for(distinct), open_store(team.cache)
    try:
        centres = unit(np.array([embed(some, encoder, store).sum(axis=0) for some in known]))
        vectors = embed(distinct, encoder, store)
    except NoEncoder:
        return table
    hints = {"": ""}
    for text, vector in zip(distinct, vectors, strict=True):
        hints[text] = "; ".join(names[at] for at in likely_themes(vector, centres)) or "unknown"
    return table.ending_with(f"\n\n{prompt_text('themes/hint')} ", "hint", [hints[text] for text in texts])


def likely_themes(vector: Vectors, centres: Vectors) -> list[int]:
    """The nearest theme, and a second if the text is like it in a way that the first does not explain."""
    likeness = (centres @ vector).round(4)
    first = int(likeness.argmax())
    if likeness[first] < _FIRST_FROM:
        return []
    others = np.delete(np.arange(len(centres)), first)
    unshared = unit(centres[others] - np.outer(centres[others] @ centres[first], centres[first]))
    further = (unshared @ vector).round(4)
    return [first, int(others[further.argmax()])] if further.max(initial=0) >= _SECOND_FROM else [first]
