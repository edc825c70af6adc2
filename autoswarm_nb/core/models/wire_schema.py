"""A JSON Schema reduced to what every provider's strict mode takes. The full schema is checked on our side."""

from __future__ import annotations

from typing import Any

from .protocol import JsonSchema

_PLAIN = ("type", "enum", "description")
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems"),
)


class NotStrict(Exception):
    """Strict mode cannot express this schema, so it has to be spelled out in the prompt."""


def wire_schema(schema: JsonSchema, *, keep_bounds: bool = False) -> JsonSchema:
    """Every object closed, every property required, no defaults and no references.

    With `keep_bounds`, for llama.cpp, whose grammars can express more, bounds and open dicts stay.
    """
    wire = _clean(schema, schema, keep_bounds, ())
    if wire.get("type") != "object" and not keep_bounds:
        raise NotStrict
    return wire


def _clean(node: Any, root: JsonSchema, keep_bounds: bool, within: tuple[str, ...]) -> JsonSchema:
    def clean(child: Any) -> JsonSchema:
        return _clean(child, root, keep_bounds, within)

    node = dict(node) if isinstance(node, dict) else {}
    if reference := node.pop("$ref", None):
        if reference in within:
            raise NotStrict
        return _clean({**_follow(reference, root), **node}, root, keep_bounds, (*within, reference))
    if parts := node.pop("allOf", None):
        if len(parts) > 1:
            raise NotStrict
        return clean({**parts[0], **node})

    wire = {key: node[key] for key in _PLAIN if key in node}
    bounds = {key: node[key] for key in _BOUNDS if key in node}
    if keep_bounds:
        wire.update(bounds)
    elif bounds:
        # The model should still hear of them, or it would spend a repair to find out.
        told = ", ".join(f"{key} {value}" for key, value in bounds.items())
        wire["description"] = f"{wire.get('description', '')} ({told})".lstrip()
    if "const" in node:
        wire["enum"] = [node["const"]]
    if choices := node.get("anyOf") or node.get("oneOf"):
        wire["anyOf"] = [clean(choice) for choice in choices]

    kinds = node.get("type", ())
    if "properties" in node and not isinstance(node.get("additionalProperties"), dict):
        properties = {name: clean(child) for name, child in node["properties"].items()}
        wire.update(type=kinds or "object", properties=properties, required=[*properties], additionalProperties=False)
    elif "items" in node and "prefixItems" not in node:
        wire["items"] = clean(node["items"])
    elif "object" in kinds or "array" in kinds or not wire.keys() & {"type", "enum", "anyOf"}:
        if not keep_bounds:
            raise NotStrict
        if "properties" in node:
            wire["properties"] = {name: clean(child) for name, child in node["properties"].items()}
            wire["required"] = [*node["properties"]]
        if "prefixItems" in node:
            wire["prefixItems"] = [clean(child) for child in node["prefixItems"]]
        if "object" in kinds:
            wire["additionalProperties"] = clean(node.get("additionalProperties")) or True
    return wire


def _follow(reference: str, root: JsonSchema) -> JsonSchema:
    target: Any = root
    for name in reference.split("/")[1:]:
        target = target.get(name) if isinstance(target, dict) else None
    if not reference.startswith("#") or not isinstance(target, dict):
        raise NotStrict
    return target
