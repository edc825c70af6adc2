"""Prices and limits from the file that ships with litellm, read without the seconds that importing it takes."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from .protocol import Price, Traits


def traits(model_name: str, provider: str) -> Traits:
    short_name = model_name.removeprefix(f"{provider}/")
    for name in (f"{provider}/{short_name}", short_name):
        owner, listed = _look_up(name)
        if owner == provider:
            return listed
    return Traits(price=Price(0, 0)) if provider in ("ollama", "ollama_chat") else Traits()


def provider(model_name: str) -> str:
    return _look_up(model_name)[0]


@lru_cache(maxsize=256)
def _look_up(name: str) -> tuple[str, Traits]:
    """Parses one model's entry. The whole table has thousands, and would delay the first reply."""
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        return "", Traits()
    table = Path(spec.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()
    found = re.search(re.escape(json.dumps(name).encode()) + rb"\s*:\s*(?=\{)", table)
    fields = json.JSONDecoder().raw_decode(table[found.end() :].decode())[0] if found else {}
    if fields.get("mode") not in ("chat", "responses"):
        return "", Traits()
    costs = fields.get("input_cost_per_token"), fields.get("output_cost_per_token")
    price = None if costs[0] is None or costs[1] is None else Price(costs[0], costs[1])
    # The table splits some providers by product: "vertex_ai-language-models", "bedrock_converse".
    owner = fields["litellm_provider"].partition("-")[0].removesuffix("_converse")
    logprobs = owner == "openai" and fields["mode"] == "chat" and not fields.get("supports_reasoning")
    limits = fields.get("max_input_tokens"), fields.get("max_output_tokens")
    sees = None if owner == "ollama" else bool(fields.get("supports_vision"))
    return owner, Traits(*limits, price, gives_logprobs=logprobs, sees_images=sees)
