"""What a map's frame says about its rows besides their answers. The marks are plain columns, so a file keeps them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Self

from ..base.structured import answer_schema_of

if TYPE_CHECKING:
    import pandas as pd

    from .rows import Rows

GIVEN = "given"
"""The `answered_by` of a row that came with its label."""
PERSON = "person"
"""The `answered_by` of a row that a person reviewed."""

REVIEWED_AS = "reviewed_as"
"""The column that says why a row was offered for review: `RANDOM` or `DOUBTFUL`."""
RANDOM = "random"
DOUBTFUL = "doubtful"

SURE = 0.8
"""A row with less confidence is doubtful."""

BOOKKEEPING = ("answered_by", "confidence", "error", "calls", "tokens", "cost")

_ORIGIN = "autoswarm"


def guess_column(column: object) -> str:
    """The column that keeps the model's answers as they were when the review began."""
    return f"{column}_guess"


def filled_column(column: object) -> str:
    """The column that keeps what the last run filled in, by which the next one knows a person's corrections."""
    return f"{column}_filled"


class Origin(dict[str, Any]):
    """How a frame was made, for its `attrs`. Its items are plain JSON, since pandas writes them into Parquet files."""

    rows: pd.DataFrame | None = None
    """The template's columns, if the frame does not hold them."""
    answers: pd.DataFrame | None = None
    """The answers that go with `rows`, which show whether a later frame still lines up with them."""

    def __deepcopy__(self, memo: object) -> Self:
        return self  # pandas copies `attrs` in every operation

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def describe(frame: pd.DataFrame, rows: Rows, fields: Mapping[Any, str], schema: Any, *, holds_rows: bool) -> None:
    """Note where a frame came from. `fields` gives the schema's field for each column of answers."""
    answer_schema = answer_schema_of(schema)
    whole = answer_schema.schema if answer_schema else {}
    properties = whole.get("properties", {})
    only = next(iter(properties.values())) if len(properties) == 1 else {}
    origin = Origin(
        id=os.urandom(8).hex(),  # so that pandas drops the origin when it concatenates two maps
        question=sha256(rows.template.encode(errors="replace")).hexdigest()[:16],
        shown=list(rows.used),
        choices={str(column): _choices(properties.get(field, only), whole) for column, field in fields.items()},
    )
    if not holds_rows:
        origin.rows, origin.answers = rows.in_template(), frame[list(fields)].copy()
    set_origin(frame, origin)


def set_origin(frame: pd.DataFrame, origin: Origin) -> None:
    frame.attrs[_ORIGIN] = origin


def origin_of(frame: pd.DataFrame) -> Origin:
    """Empty for a frame that has lost its `attrs`, as one read from a CSV file has."""
    origin = frame.attrs.get(_ORIGIN, {})
    return origin if isinstance(origin, Origin) else Origin(origin)


def _choices(part: Mapping[str, Any], whole: Mapping[str, Any]) -> list[Any]:
    """The values that a part of a JSON schema allows, or that its list's items do. Empty if it names none."""
    if "$ref" in part:
        return _choices(whole["$defs"].get(part["$ref"].rpartition("/")[2], {}), {"$defs": {}})
    if isinstance(part.get("items"), dict):
        return _choices(part["items"], whole)
    if "anyOf" in part:
        return [choice for option in part["anyOf"] for choice in _choices(option, whole)]
    if part.get("type") == "boolean":
        return [True, False]
    return [part["const"]] if "const" in part else [choice for choice in part.get("enum", ()) if choice is not None]
