"""A frame of themes as the schema of a map, and the count of the tags that came of it."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from ..base.figures import first_few
from ..base.prompts import prompt_text
from ..checking.cells import key_of
from ..data.frames import is_frame, table_of
from ..data.json_values import is_missing, text_of
from .report import TagCounts

if TYPE_CHECKING:
    import pandas as pd

_MOST_THEMES = 500


def _count_first(schema: dict[str, Any]) -> None:
    """Have the model say how many themes it sees before it lists them. A small one would otherwise list them all."""
    how_many = {"type": "integer", "description": prompt_text("themes/how_many")}
    schema.update(properties={"how_many": how_many, **schema["properties"]}, required=["how_many", "themes"])


class Tags(BaseModel):
    model_config = ConfigDict(json_schema_extra=_count_first)
    definitions: ClassVar[Mapping[str, str]] = {}
    examples: ClassVar[Mapping[str, Sequence[str]]] = {}

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, answer: Any) -> Any:
        """Each theme once, spelt as in the frame. A miscount drops no tag, and a reply of both some and none fails."""
        if not (isinstance(answer, dict) and isinstance(answer.get("themes"), list)):
            return answer
        names = {key_of(name): name for name in cls.definitions}
        tags = list({key_of(tag): names.get(key_of(tag), tag) for tag in answer["themes"]}.values())
        how_many = answer.get("how_many")
        if isinstance(how_many, int) and bool(how_many) != bool(tags):
            raise ValueError(f"how_many is {how_many}, but the list of themes has {len(tags)}. Make them agree.")
        return {"themes": tags}


def are_tags(schema: Any) -> bool:
    return isinstance(schema, type) and issubclass(schema, Tags)


def as_schema(schema: Any) -> Any:
    """For a frame of themes, a class with a list of them as its one field. Any other schema stays as it is."""
    if not is_frame(schema):
        return schema
    definitions, examples = _themes_in(schema)
    lines = [f"- {name}: {definition}" for name, definition in definitions.items() if definition]
    field = Field(description="\n".join(lines) or None, max_length=len(definitions))
    themes: Any = list[Literal[tuple(definitions)]]  # type: ignore[misc]
    tags = create_model("Tags", __base__=Tags, themes=Annotated[themes, field])
    tags.definitions, tags.examples = definitions, examples
    return tags


def count_tags(answers: pd.DataFrame, schema: Any) -> TagCounts | None:
    """Of the frame that a map gave. None unless its schema was a frame of themes, and some row has an answer."""
    if not are_tags(schema):
        return None
    if not (lists := [tags for tags in answers["themes"] if isinstance(tags, list)]):
        return None
    counts = Counter(dict.fromkeys(schema.definitions, 0))
    counts.update(tag for tags in lists for tag in tags)
    tagged = dict(counts.most_common())
    return TagCounts(schema.definitions, tagged, lists.count([]), len(lists), len(answers) - len(lists))


def _themes_in(given: Any) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each theme's definition and examples. Rows with one name are one theme, and empty rows are passed over."""
    frame = table_of(given).frame
    columns = {key_of(name): name for name in reversed(frame.columns)}
    if "theme" not in columns:
        raise ValueError(
            "A frame as a schema needs a column `theme`, and may have a `definition`. "
            f"This one has {first_few(map(repr, frame.columns), 6)}."
        )
    names, definitions, example_cells = (
        frame[columns[key]] if key in columns else [None] * len(frame) for key in ("theme", "definition", "examples")
    )
    spellings: dict[str, str] = {}
    parts: dict[str, list[str]] = {}
    examples: dict[str, list[str]] = {}
    for name, definition, cell in zip(map(_line, names), map(_line, definitions), example_cells, strict=True):
        if name:
            theme = spellings.setdefault(key_of(name), name)
            parts.setdefault(theme, []).append(definition)
            examples.setdefault(theme, []).extend(_texts_in(cell))
        elif definition:
            raise ValueError(f"The theme defined as {definition[:80]!r} has no name. Give it one, or drop its row.")
    if not 0 < len(parts) <= _MOST_THEMES:
        raise ValueError(f"The frame has {len(parts):,} themes, and a schema takes from 1 to {_MOST_THEMES}.")
    return {name: " Also: ".join(dict.fromkeys(filter(None, some))) for name, some in parts.items()}, examples


def _texts_in(cell: Any) -> list[str]:
    """A list of texts, also as a spreadsheet gives it back, or one text."""
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError, SyntaxError, TypeError):
            cell = ast.literal_eval(cell)
    items = list(cell) if hasattr(cell, "__len__") and not isinstance(cell, str) else [cell]
    return [text_of(item) for item in items if _line(item)]


def _line(cell: object) -> str:
    return "" if is_missing(cell) else " ".join(text_of(cell).split())
