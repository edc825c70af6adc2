"""Bounds that keep a small embedded model short and on topic. Constrained decoding enforces them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..base.prompts import prompt_text
from ..engine.prompt import Prompt
from .protocol import JsonSchema

ARCHITECTURES = ("SequentialWorkflow", "MixtureOfAgents")
LEAST_AGENTS, MOST_AGENTS = 2, 3
DESIGN_TOKENS = 600
REPLY_TOKENS = 260
TEMPERATURE = 0.3
TOOL_ROUNDS = 3
TOOL_RESULT_CHARS = 1_500

# A pattern gives the shape that an example would, with no words to copy. It also ends text at a full stop, where
# maxLength would cut it anywhere.
AGENT_FIELDS: dict[str, JsonSchema] = {
    "agent_name": {"type": "string", "pattern": "^[A-Z][A-Za-z]{1,15}( [A-Z][A-Za-z]{1,15}){0,2}$"},
    "system_prompt": {
        "type": "string",
        "pattern": r"^You are an? [A-Za-z -]{3,50}\. Your job is to [A-Za-z0-9 ,'%$/+#&-]{20,200}\.$",
    },
}
TEAM_NAME: JsonSchema = {"type": "string", "maxLength": 50}

_LONGEST_TEXT = 200
_MOST_ITEMS = 8
_PARAGRAPH_CAPS = range(120, 401)
"""Under a larger cap a reply ends by itself, and a limit of very few words is echoed in place of an answer."""
_TOKENS_PER_WORD_ASKED = 3
"""A word takes about 1.3 tokens, and a small model writes up to twice what it is asked for."""


def fitted(prompt: Prompt, max_tokens: int | None) -> Prompt:
    """Ask for a reply that ends before a tight cap would cut it, under labels that are not copied into the reply."""
    instruction = prompt.instruction
    if max_tokens and max_tokens in _PARAGRAPH_CAPS:
        words = max_tokens // _TOKENS_PER_WORD_ASKED // 10 * 10
        instruction = f"{instruction} {prompt_text('small_brevity').format(words=words)}".lstrip()
    return replace(prompt, instruction=instruction, label="The {} wrote:")


def bounded(schema: Any) -> Any:
    """The schema with an end to every string and list, so that the reply has one too."""
    if isinstance(schema, list):
        return [bounded(option) for option in schema]
    if not isinstance(schema, dict):
        return schema
    result: JsonSchema = dict(schema)
    for key in ("properties", "$defs"):
        if key in schema:
            result[key] = {name: bounded(part) for name, part in schema[key].items()}
    for key in ("items", "anyOf", "oneOf"):
        if key in schema:
            result[key] = bounded(schema[key])
    if schema.get("type") == "string" and not {"enum", "const", "format", "pattern"} & schema.keys():
        result.setdefault("maxLength", max(_LONGEST_TEXT, schema.get("minLength", 0)))
    if schema.get("type") == "array":
        result.setdefault("maxItems", max(_MOST_ITEMS, schema.get("minItems", 0)))
    return result


def told_apart(names: Iterable[str]) -> Iterator[str]:
    """Number the names that repeat. No grammar can forbid a repeat, and a small model repeats it when asked again."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name.casefold()] += 1
        yield name if (count := seen[name.casefold()]) == 1 else f"{name} {count}"
