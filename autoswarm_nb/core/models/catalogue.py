"""Prices and limits from the file that ships with litellm, read without the seconds that importing it takes."""

from __future__ import annotations

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .protocol import Price, Traits

_Entry = tuple[str, Traits]


def traits(model_name: str, provider: str) -> Traits:
    entries = _entries()
    short_name = model_name.removeprefix(f"{provider}/")
    for name in (f"{provider}/{short_name}", short_name):
        if name in entries and entries[name][0] == provider:
            return entries[name][1]
    return Traits(price=Price(0, 0)) if provider in ("ollama", "ollama_chat") else Traits()


def provider(model_name: str) -> str:
    return _entries().get(model_name, ("",))[0]


@cache
def _entries() -> dict[str, _Entry]:
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        return {}
    path = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
    if not path.exists():
        return {}
    models = json.loads(path.read_bytes(), object_hook=_condense)
    return {name: entry for name, entry in models.items() if isinstance(entry, tuple)}


def _condense(fields: dict[str, Any]) -> Any:
    """Shrinks each model as it is parsed, so that the whole table is never in memory."""
    if "litellm_provider" not in fields:
        return fields
    if fields.get("mode") not in ("chat", "responses"):
        return None
    costs = fields.get("input_cost_per_token"), fields.get("output_cost_per_token")
    price = None if costs[0] is None or costs[1] is None else Price(costs[0], costs[1])
    # The table splits some providers by product: "vertex_ai-language-models", "bedrock_converse".
    owner = fields["litellm_provider"].partition("-")[0].removesuffix("_converse")
    return owner, Traits(fields.get("max_input_tokens"), fields.get("max_output_tokens"), price)
