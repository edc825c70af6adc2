"""What a person means by the line that they typed in a review."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..base.figures import first_few
from ..base.limits import suggestion
from ..data.json_values import text_of
from .cells import key_of, value_of
from .fields import Field, root_of
from .table import Answer

SKIP, BACK, OTHER_QUEUE, TAKE_OFFER = "?", "<", "/", "!"
MOST_NUMBERED = 12
_NEW = "+"
_NONE = "-"


def is_numbered(fields: list[Field]) -> bool:
    """Whether labels can be chosen by number, which would be confusing if they were numbers themselves."""
    with_labels = [field for field in fields if field.choices]
    if len(with_labels) != 1 or len(with_labels[0].choices) > MOST_NUMBERED:
        return False
    return not any(text_of(label)[:1].isdecimal() for label in with_labels[0].choices)


def as_answer(values: Mapping[Any, Any], fields: list[Field]) -> Answer:
    """Values that code gave, with each known label as its field spells it."""
    by_name = {str(field.column): field for field in fields}
    answer = {}
    for name, given in values.items():
        if (field := by_name.get(str(name))) is None:
            raise ValueError(f"There is no field {name!r}. {suggestion(str(name), by_name)}")
        value = value_of(given)
        if field.choices and value is not None:
            labels = [label if field.choice(label) is None else field.choice(label) for label in field.labels(value)]
            value = labels if field.are_tags else labels[0]
        answer[str(name)] = value
    return answer


def matching(field: Field, typed: str, *, numbered: bool) -> list[Any]:
    """The labels that the text could mean: by number, by name, by their start, or by the starts of their words."""
    key = key_of(typed)
    if numbered and key.isdecimal():
        return [label for number, label in enumerate(field.choices, 1) if str(number) == key]
    if (exact := field.choice(typed)) is not None:
        return [exact]
    if by_start := [label for label in field.choices if key_of(label).startswith(key)]:
        return by_start
    if any(isinstance(label, bool) for label in field.choices):
        return [label for word, label in (("yes", True), ("no", False)) if word.startswith(key)]
    parts = _words(key)
    return [
        label
        for label in field.choices
        if parts and all(any(word.startswith(part) for word in _words(key_of(label))) for part in parts)
    ]


def changed(draft: Answer, fields: list[Field], line: str) -> Answer:
    """The draft with the line's change. Raises ValueError, with what to type, if the line is unclear."""
    path, equals, text = (part.strip() for part in line.partition("="))
    named = next((field for field in fields if key_of(field.column) == key_of(root_of(path))), None)
    if equals and named:
        name = str(named.column)
        steps = re.findall(r"[^.\[\]]+", path[len(root_of(path)) :])
        value = _replaced(draft[name], steps, text, path) if steps else _value(named, text, numbered=False)
        return draft | {name: value}
    numbered = is_numbered(fields)
    candidates = fields if len(fields) == 1 else [field for field in fields if _could_mean(field, line, numbered)]
    if len(candidates) != 1:
        raise ValueError(f"Name the field too, as in: {(candidates or fields)[0].column} = {line}")
    return draft | {str(candidates[0].column): _value(candidates[0], line, numbered=numbered)}


def _could_mean(field: Field, line: str, numbered: bool) -> bool:
    return bool(field.choices) and bool(matching(field, line.partition(",")[0], numbered=numbered))


def _value(field: Field, text: str, *, numbered: bool) -> Any:
    if field.are_tags:
        if text == _NONE:
            return []
        parts = text.split() if re.fullmatch(r"[\d ]+", text) else filter(str.strip, text.split(","))
        return list(dict.fromkeys(_label(field, part.strip(), numbered=numbered) for part in parts))
    if field.choices:
        return _label(field, text, numbered=numbered)
    return _free_value(text, is_text=field.is_text, is_list=field.is_list)


def _label(field: Field, text: str, *, numbered: bool) -> Any:
    if text.startswith(_NEW) and (name := text[1:].strip()) and field.choice(text) is None:
        if (known := field.choice(name)) is not None:
            return known
        return int(name) if name.isdecimal() and not field.is_text else name
    found = matching(field, text, numbered=numbered)
    if len(found) > 1:
        raise ValueError(f"That could be {first_few(map(text_of, found), 4, ' or ')}. Type more of it.")
    if not found:
        raise ValueError(f"No label is like “{text}”. To add it, type {_NEW}{text}")
    return found[0]


def _free_value(text: str, *, is_text: bool, is_list: bool = False) -> Any:
    if text in ("", _NONE):
        return [] if is_list else None
    if is_text:
        return text
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    if isinstance(value := value_of(text), list | dict):
        return value
    if is_list:
        return [item.strip() for item in text.split(",")]
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    raise ValueError(f"“{text}” is no number. Type it with a decimal point and no other marks, as in 1234.5")


def _replaced(value: Any, steps: list[str], text: str, path: str) -> Any:
    """A copy of a nested value, with the text at the end of those steps."""
    if not steps:
        return _free_value(text, is_text=isinstance(value, str) or (value is None and not text[:1].isdecimal()))
    step, *rest = steps
    if isinstance(value, dict) and step in value:
        return value | {step: _replaced(value[step], rest, text, path)}
    if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        return [_replaced(item, rest, text, path) if at == int(step) else item for at, item in enumerate(value)]
    raise ValueError(f"This row has no {path}.")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)
