"""A frame of themes as the schema of a map, and the count of the tags that came of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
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

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, answer: Any) -> Any:
        """Each theme once, spelt as in the frame, and no more of them than the model said."""
        if not (isinstance(answer, dict) and isinstance(answer.get("themes"), list)):
            return answer
        names = {key_of(name): name for name in cls.definitions}
        tags = list({key_of(tag): names.get(key_of(tag), tag) for tag in answer["themes"]}.values())
        how_many = answer.get("how_many")
        return {"themes": tags[:how_many] if isinstance(how_many, int) and how_many >= 0 else tags}


def as_schema(schema: Any) -> Any:
    """For a frame of themes, a class with a list of them as its one field. Any other schema stays as it is."""
    if not is_frame(schema):
        return schema
    definitions = _definitions_in(schema)
    lines = [f"- {name}: {definition}" for name, definition in definitions.items() if definition]
    field = Field(description="\n".join(lines) or None, max_length=len(definitions))
    themes: Any = list[Literal[tuple(definitions)]]  # type: ignore[misc]
    tags = create_model("Tags", __base__=Tags, themes=Annotated[themes, field])
    tags.definitions = definitions
    return tags


def count_tags(answers: pd.DataFrame, schema: Any) -> TagCounts | None:
    """Of the frame that a map gave. None unless its schema was a frame of themes, and some row has an answer."""
    if not (isinstance(schema, type) and issubclass(schema, Tags)):
        return None
    if not (lists := [tags for tags in answers["themes"] if isinstance(tags, list)]):
        return None
    counts = Counter(dict.fromkeys(schema.definitions, 0))
    counts.update(tag for tags in lists for tag in tags)
    tagged = dict(counts.most_common())
    return TagCounts(schema.definitions, tagged, lists.count([]), len(lists), len(answers) - len(lists))


def _definitions_in(given: Any) -> dict[str, str]:
    """By theme. Rows with one name are one theme, which has all their definitions, and empty rows are passed over."""
    frame = table_of(given).frame
    columns = {key_of(name): name for name in reversed(frame.columns)}
    if "theme" not in columns:
        raise ValueError(
            "A frame as a schema needs a column `theme`, and may have a `definition`. "
            f"This one has {first_few(map(repr, frame.columns), 6)}."
        )
    names = list(map(_line, frame[columns["theme"]]))
    definitions = list(map(_line, frame[columns["definition"]])) if "definition" in columns else [""] * len(names)
    spellings: dict[str, str] = {}
    parts: dict[str, list[str]] = {}
    for name, definition in zip(names, definitions, strict=True):
        if name:
            parts.setdefault(spellings.setdefault(key_of(name), name), []).append(definition)
        elif definition:
            raise ValueError(f"The theme defined as {definition[:80]!r} has no name. Give it one, or drop its row.")
    if not 0 < len(parts) <= _MOST_THEMES:
        raise ValueError(f"The frame has {len(parts):,} themes, and a schema takes from 1 to {_MOST_THEMES}.")
    return {name: " Also: ".join(dict.fromkeys(filter(None, some))) for name, some in parts.items()}


def _line(cell: object) -> str:
    return "" if is_missing(cell) else " ".join(text_of(cell).split())
