"""Bounds that keep a small embedded model short and on topic. Constrained decoding enforces them."""

from __future__ import annotations

from typing import Any

from .models.protocol import JsonSchema

ARCHITECTURES = ("SequentialWorkflow", "MixtureOfAgents")
LEAST_AGENTS, MOST_AGENTS = 2, 3
DESIGN_TOKENS = 600
REPLY_TOKENS = 220
TEMPERATURE = 0.3
TOOL_ROUNDS = 3
TOOL_RESULT_CHARS = 1_500

_LONGEST = {"name": 40, "agent_name": 30, "description": 120, "system_prompt": 240}
_LONGEST_OTHER = 200
_MOST_ITEMS = 4


def bounded(schema: Any, field: str = "") -> Any:
    """The schema with an end to every string and list, so that the reply has one too."""
    if isinstance(schema, list):
        return [bounded(option, field) for option in schema]
    if not isinstance(schema, dict):
        return schema
    result: JsonSchema = dict(schema)
    for key in ("properties", "$defs"):
        if key in schema:
            result[key] = {name: bounded(part, name) for name, part in schema[key].items()}
    for key in ("items", "anyOf", "oneOf"):
        if key in schema:
            result[key] = bounded(schema[key], field)
    if schema.get("type") == "string" and not {"enum", "const", "format", "pattern"} & schema.keys():
        result.setdefault("maxLength", max(_LONGEST.get(field, _LONGEST_OTHER), schema.get("minLength", 0)))
    if schema.get("type") == "array":
        result.setdefault("maxItems", max(_MOST_ITEMS, schema.get("minItems", 0)))
    return result
